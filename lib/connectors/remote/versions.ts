import type { Facts } from "./session.ts";

/** For a server that tells no more than a size, and a time in whole seconds. */
export function timedFacts(size: number, seconds: number | undefined): Facts {
  if (seconds === undefined) return { size, version: String(size) };
  return { size, version: `${size}@${seconds}`, modified: seconds * 1000 };
}

/** Undefined for a version of any other kind. */
export function timeIn(version: string): number | undefined {
  const seconds = /^\d+@(\d+)$/.exec(version)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

export function sizeIn(version: string): number {
  return Number.parseInt(version);
}
