/** How long a claim's owner has to say that its statement runs. */
export const LEASE_MILLISECONDS = 5000;

/** How long a statement that was stopped may take to show what it has written. */
export const GRACE_MILLISECONDS = 10_000;
