/** Its work answers what it saw, and throws when that is wrong. */
export type Step = [title: string, work: () => Promise<string>];

/** This stack has nothing that the step could try. */
export class Skipped extends Error {}
