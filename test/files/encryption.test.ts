import { createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decryptFrames } from "../../lib/formats/encryption/decrypt.ts";
import { contentSize, encrypt } from "../../lib/formats/encryption/frames.ts";
import { Rig } from "../engine/rig.ts";
import { bucket, copies, copyJob, digests, digestsIn, folder, MARKER, md5, run, verify } from "./copying.ts";
import { contentsOf, memoryFile, streamOf } from "./harness.ts";

const [HEADER, FRAME, SEALED] = [41, 65536, 65552];
const key = randomBytes(32);
const KEY = { key: "${env:KEY}" };

const sealed = (content: Buffer) => buffer(encrypt(key, streamOf(content)));

function opened(bytes: Buffer, start = 0, end = Infinity, chunkBytes = 50_000) {
  const file = memoryFile(bytes, chunkBytes);
  const read = (from: number, to: number) => file.read(from, Math.min(to, bytes.length));
  return buffer(decryptFrames(key, { place: "f", read }, { start, end }));
}

function rigWith(hex = key.toString("hex")): Rig {
  const rig = new Rig();
  rig.environment.KEY = hex;
  return rig;
}

test("any range of any size comes back", async () => {
  const nearFrames = fc
    .tuple(fc.nat(5), fc.integer({ min: -2, max: 2 }))
    .map(([n, off]) => Math.max(n * FRAME + off, 0));
  const property = fc.asyncProperty(
    nearFrames,
    nearFrames,
    nearFrames,
    fc.constantFrom(40, 70_000),
    async (size, a, b, chunk) => {
      const content = randomBytes(size);
      const bytes = await sealed(content);
      expect(contentSize(bytes.length)).toBe(size);
      const end = Math.min(Math.max(a, b), size);
      const start = Math.min(a, b, Math.max(end - 1, 0));
      expect((await opened(bytes, start, end, chunk)).equals(content.subarray(start, end))).toBe(true);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test("the layout is the documented one, and no two files share a salt", async () => {
  const content = randomBytes(FRAME + 5);
  const [bytes, again] = [await sealed(content), await sealed(content)];
  expect(String(bytes.subarray(0, 9))).toBe("FERRYAES\x01");
  expect(bytes.subarray(9, HEADER)).not.toEqual(again.subarray(9, HEADER));
  const fileKey = Buffer.from(hkdfSync("sha256", key, bytes.subarray(9, HEADER), bytes.subarray(0, 9), 32));
  const decipher = createDecipheriv("aes-256-gcm", fileKey, Buffer.from(`${"00".repeat(10)}0101`, "hex"));
  const last = decipher.setAuthTag(bytes.subarray(-16)).update(bytes.subarray(HEADER + SEALED, -16));
  expect(Buffer.concat([last, decipher.final()])).toEqual(content.subarray(FRAME));
});

test("a file that is changed, cut, lengthened, reordered or spliced does not open", async () => {
  const [bytes, other] = [await sealed(randomBytes(3 * FRAME)), await sealed(randomBytes(3 * FRAME))];
  const frame = (index: number, of = bytes) => of.subarray(HEADER + index * SEALED, HEADER + (index + 1) * SEALED);
  const framed = (...frames: Buffer[]) => Buffer.concat([bytes.subarray(0, HEADER), ...frames]);
  const flipped = (at: number) => Buffer.from(bytes).fill(bytes[at]! ^ 1, at, at + 1);
  for (const bad of [
    ...[0, 8, 20, 100, bytes.length - 1].map(flipped),
    ...[0, 10, HEADER, HEADER + 16, HEADER + 2 * SEALED, bytes.length - 1].map((end) => bytes.subarray(0, end)),
    Buffer.concat([bytes, Buffer.of(0)]),
    framed(frame(1), frame(0), frame(2)),
    framed(frame(0), frame(2)),
    framed(frame(0), frame(1, other), frame(2)),
  ]) {
    await expect(opened(bad, 0, contentSize(bad.length) ?? 1).then(() => opened(bad))).rejects.toMatchObject({
      kind: "data",
    });
  }
});

test("a copy is encrypted, skipped when the same, and decrypted only with its key, which is not stored", async () => {
  const files = { "in/empty": "", "in/text": "plain words ".repeat(30_000) };
  const [from, vault, back, rig] = [await folder(files), await bucket(), await folder(), rigWith()];
  const destination = { encrypt: KEY, compression: "gzip", duplicates: "skip", successMarker: undefined };
  await copies(copyJob(from, vault, { destination }), rig);
  expect(await contentsOf(vault.store)).toEqual({
    "out/empty.gz": expect.stringMatching(/^FERRYAES/),
    "out/text.gz": expect.stringMatching(/^FERRYAES/),
  });
  expect(await copies(copyJob(from, vault, { destination }), rig)).toMatchObject({ filesSkipped: 2 });
  const stored = (await readdir(rig.home, { recursive: true })).filter((path) => path.endsWith(".json"));
  expect(stored.map((path) => readFileSync(join(rig.home, path))).join()).not.toContain(key.toString("hex"));

  const restore = copyJob(vault, back, { source: { path: "out/", decrypt: KEY, unpack: "gzip" } });
  expect((await run(restore, rigWith("00".repeat(32)))).error).toMatch(/^2 files .* the key is wrong/);
  expect((await run(restore, rigWith("short"))).error).toMatch(/must be 64 hexadecimal digits/);
  expect(await contentsOf(back.store)).toEqual({});
  await copies(restore, rig);
  expect(await digestsIn(back)).toEqual({ ...digests(files, "in/"), ...MARKER });
});

test("files that were never encrypted fail, empty ones too", async () => {
  const [from, to] = [await folder({ "in/a": "", "in/b": "b".repeat(57) }), await folder()];
  const { error } = await run(copyJob(from, to, { source: { decrypt: KEY } }), rigWith());
  expect(error).toMatch(/^2 files .* was not encrypted by Ferryline/);
  expect(await contentsOf(to.store)).toEqual({});
});

test("a file that was encrypted whole is read with its key and IV, and only when authentic", async () => {
  const hello = Buffer.from("0b511d3f62260d1c6dc873444c15fd416661416113", "hex");
  const from = await folder({ "in/good": hello, "in/cut": hello.subarray(0, -1), "in/untagged": hello.subarray(0, 5) });
  const to = await folder();
  const decrypt = { ...KEY, iv: "5C91687BA886EDCD12ACBC3FF19A3C3F" };
  const rig = rigWith("DD0AE00DFECD78BF051BCFDA25BD4E320DB0A7AC75A1F3FC3D3C56A457DCDC1B");
  expect((await run(copyJob(from, to, { source: { decrypt } }), rig)).error).toMatch(/^2 files .*Cannot decrypt/);
  expect(await contentsOf(to.store)).toEqual({ "out/good": "hello" });
});

test("rows are exported encrypted, verified, and read again in several splits", async () => {
  const text = `id,word\n${Array.from({ length: 20_000 }, (_, id) => `${id},secret\n`).join("")}`;
  const [from, vault, back, rig] = [await folder({ "in/a.csv": text }), await bucket(), await folder(), rigWith()];
  const exporting = copyJob(from, vault, { destination: { path: "a.csv", encrypt: KEY } });
  expect((await copies(exporting, rig)).records).toMatchObject([{ bytes: text.length, md5: md5(text) }]);
  expect(String(await opened((await vault.store.get("a.csv"))!))).toBe(text);
  expect(await verify(exporting, rig)).toMatchObject({ error: null });

  const source = { path: "a.csv", format: "csv", decrypt: KEY };
  const loading = copyJob(vault, back, { source, splitSize: "100KB" });
  expect((await run(loading, rigWith("00".repeat(32)))).error).toMatch(/the key is wrong/);
  expect(await copies(loading, rig)).toMatchObject({ rowsWritten: 20_000, splits: { total: 3 } });
});
