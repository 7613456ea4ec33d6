import { createMD5 } from "hash-wasm";
import type { Md5 } from "./md5.ts";

/** `node:crypto` cannot hand a hash's state to another process. */
export async function resumableMd5(state?: string): Promise<Md5> {
  const hash = await createMD5();
  if (state === undefined) hash.init();
  else hash.load(Buffer.from(state, "base64"));
  return {
    update: (bytes) => void hash.update(bytes),
    digest: () => hash.digest("hex"),
    save: () => Buffer.from(hash.save()).toString("base64"),
  };
}
