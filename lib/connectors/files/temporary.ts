import { randomUUID } from "node:crypto";

const TEMPORARY_NAME = /^\.ferryline-(?:([\w-]+)\.)?[0-9a-f-]{36}\.tmp$/;

/** What an upload is called in a store that stages by renaming. */
export function temporaryName(owner?: string): string {
  return `.ferryline-${owner === undefined ? "" : `${owner}.`}${randomUUID()}.tmp`;
}

export function isTemporary(name: string): boolean {
  return TEMPORARY_NAME.test(name);
}

export function ownerOf(name: string): string | undefined {
  return TEMPORARY_NAME.exec(name)?.[1];
}
