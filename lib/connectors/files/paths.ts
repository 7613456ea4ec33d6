import { isTemporary } from "./temporary.ts";

const LONGEST_NAME_BYTES = 255;

/** By UTF-8 bytes, as S3 lists. JavaScript's own order differs beyond the basic plane. */
export function comparePaths(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    if (a.charCodeAt(at) !== b.charCodeAt(at)) return a.codePointAt(at)! - b.codePointAt(at)!;
  }
  return a.length - b.length;
}

/** `FileStore.objectionTo` for a store with real folders. */
export function objectionInTree(path: string): string | undefined {
  for (const name of path.split("/")) {
    if (name === "") return "it has an empty name between, before or after its slashes";
    if (name === "." || name === "..") return `it has "${name}" as a name`;
    if (name.includes("\0")) return "it has a NUL character";
    if (Buffer.byteLength(name) > LONGEST_NAME_BYTES) return `it has a name of more than ${LONGEST_NAME_BYTES} bytes`;
    if (isTemporary(name)) return "it is named as Ferryline's temporary files are";
  }
  return undefined;
}
