import { createGunzip } from "node:zlib";
import { throughZlib, ZLIB_OPTIONS } from "../compression/zlib.ts";
import { damaged, type PackedFile } from "./archive.ts";

/** What a gzip file holds, in all its members. */
export async function* gunzipped(file: PackedFile): AsyncIterable<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of throughZlib(file.read(0), createGunzip(ZLIB_OPTIONS))) {
      file.limit((bytes += chunk.length));
      yield chunk;
    }
  } catch (error) {
    throw damaged(file.place, error);
  }
}
