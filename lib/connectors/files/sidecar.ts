import { FerrylineError } from "../../contracts/errors.ts";
import type { FileStore } from "../../contracts/file-store.ts";

/** As md5sum writes it, as BSD's md5 does, or the digits alone. */
const DIGEST = /^(?:\\?([0-9a-f]{32})(?:\s.*)?|MD5 ?\(.*\) ?= ?([0-9a-f]{32}))$/i;

/** The MD5 that a file's sidecar gives. Throws `data` when it is missing or holds none. */
export async function sidecarMd5(store: FileStore, path: string, suffix: string): Promise<string> {
  const text = (await store.get(path + suffix))?.toString().trim();
  const [, plain, tagged] = DIGEST.exec(text ?? "") ?? [];
  if (plain ?? tagged) return (plain ?? tagged)!.toLowerCase();
  const problem = text === undefined ? "is missing" : "does not hold one MD5";
  throw new FerrylineError("data", `${await store.address(path + suffix)} ${problem}. Write it with md5sum.`);
}

export function differsFromSidecar(place: string, found: string, expected: string): FerrylineError {
  const fix = "Deliver the file again, or correct its sidecar.";
  return new FerrylineError("data", `${place} has the MD5 ${found}, but its sidecar says ${expected}. ${fix}`);
}
