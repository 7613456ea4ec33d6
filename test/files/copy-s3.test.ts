// The shared MinIO has no KMS, and refuses some of the keys that S3 takes, so this starts two more servers.
import { randomBytes } from "node:crypto";
import { CreateBucketCommand, HeadObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { mapConcurrently } from "../../lib/connectors/files/concurrently.ts";
import { S3Store } from "../../lib/connectors/s3/store.ts";
import type { CommitMode } from "../../lib/contracts/file-store.ts";
import { deadlines, Rig } from "../engine/rig.ts";
import { startMoto } from "../stack/bed/moto.ts";
import { freePort, servers } from "../testbed/index.ts";
import type { Running } from "../testbed/servers/addresses.ts";
import { startMinio } from "../testbed/servers/minio.ts";
import { bucket, copies, copyJob, digests, digestsIn, folder, MARKER, md5, run, sftp } from "./copying.ts";
import { collect, contentsOf, putAll, streamOf } from "./harness.ts";

async function bucketAt(endpoint: string) {
  const name = `test-${randomBytes(6).toString("hex")}`;
  const client = new S3Client({ endpoint, forcePathStyle: true });
  await client.send(new CreateBucketCommand({ Bucket: name }));
  const store = new S3Store({ bucket: name, endpoint });
  onTestFinished(() => (store.close(), client.destroy()));
  const head = (Key: string) => client.send(new HeadObjectCommand({ Bucket: name, Key }));
  return { store, head, link: { url: `s3://${name}`, endpoint }, leftovers: async () => [] };
}

describe("odd keys, on moto", () => {
  let moto: Running<string>;
  beforeAll(async () => void (moto = await startMoto(await freePort())));
  afterAll(() => moto?.stop());

  const odd = ["a b", "a+b", "a%20b", "d//e", "d/e", ".", "h#1?x", "naïve", "tab\t\x01", "(it's)*!"];
  const files = { ...Object.fromEntries(odd.map((name) => [`in/${name}`, name])), "in/empty": "" };

  test("reach S3 byte for byte", async () => {
    const [from, to] = [await bucketAt(moto.address), await bucketAt(moto.address)];
    await putAll(from.store, files);
    await copies(copyJob(from, to));
    expect(await digestsIn(to)).toEqual({ ...digests(files, "in/"), ...MARKER });
  });

  test.each([
    ["SFTP", sftp],
    ["a folder", folder],
  ])("that %s cannot hold are reported, and overwrite nothing", async (_, open) => {
    const [from, to] = [await bucketAt(moto.address), await open()];
    await putAll(from.store, { ...files, "in/../up": "up" });
    const { error, records } = await run(copyJob(from, to));
    expect(error).toMatch(/^3 files could not be copied/);
    const failed = records.filter(({ outcome }) => outcome === "failed");
    expect(failed.map(({ source }) => source.split("/in/")[1])).toEqual([".", "../up", "d//e"]);
    const held = Object.entries(digests(files, "in/")).filter(([name]) => name !== "." && name !== "d//e");
    expect(await digestsIn(to)).toEqual(Object.fromEntries(held));
    expect(await collect(to.store.list(""))).toHaveLength(9);
  });
});

test("more keys than one listing or one pack holds all arrive", async () => {
  const [from, to] = [await bucket(), await bucket()];
  const names = Array.from({ length: 1001 }, (_, index) => String(index));
  await mapConcurrently(names, (name) => from.store.put(`in/${name}`, Buffer.from(name), "replace"));
  expect(await copies(copyJob(from, to))).toMatchObject({ filesWritten: 1001, splits: { total: 2 } });
  const found = (await collect(to.store.list("out/"))).filter(({ size }) => size > 0);
  expect(found.map(({ path, version }) => [path, version])).toEqual(
    names.sort().map((name) => [`out/${name}`, `"${md5(name)}"`]),
  );
});

describe("on a MinIO with a KMS key", () => {
  let minio: Awaited<ReturnType<typeof startMinio>>;
  beforeAll(async () => void (minio = await startMinio({ kmsKey: "ours", like: servers.minio })));
  afterAll(() => minio?.stop());

  test("the MD5 of a multipart or KMS object is its content's, and not its ETag", async () => {
    const [from, to] = [await bucketAt(minio.address.endpoint), await bucketAt(minio.address.endpoint)];
    const content = Buffer.alloc(11_534_336, Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
    const partBytes = 5 * 2 ** 20;
    const parts = streamOf(...[0, 1, 2].map((part) => content.subarray(part * partBytes, (part + 1) * partBytes)));
    await from.store.commit(
      await from.store.stage(await from.store.begin("in/parts"), parts, { partBytes }),
      "replace",
    );
    expect((await from.head("in/parts")).ETag).toBe('"522ff2f25e0b0649c8812f8e33cc3b62-3"');
    from.store.useKmsKey("ours");
    await putAll(from.store, { "in/small": "small" });
    expect((await from.head("in/small")).ETag).not.toContain(md5("small"));

    const job = copyJob(from, to, { destination: { kmsKey: "ours", duplicates: "skip" } });
    const md5s = [{ md5: "70b78c42278c10d4db3a423dcc3d954b" }, { md5: md5("small") }];
    expect(await copies(job)).toMatchObject({ filesWritten: 2, records: md5s });
    for (const name of ["parts", "small", "_SUCCESS"]) {
      expect(await to.head(`out/${name}`)).toMatchObject({
        ServerSideEncryption: "aws:kms",
        SSEKMSKeyId: "arn:aws:kms:ours",
      });
    }
    expect(await copies(job)).toMatchObject({ filesSkipped: 2, records: md5s });
  });

  test("twins that send the same parts still make one file", async () => {
    const content = randomBytes(16_000_000);
    const [from, to, rig] = [await folder({ "in/f": content }), await bucketAt(minio.address.endpoint), new Rig()];
    rig.deadline = deadlines.tiny;
    const ref = await rig.start(copyJob(from, to, { destination: { kmsKey: "ours" }, splitSize: "1MB" }));
    const [split] = await rig.nextSplits(ref);
    for (let call = 0; call < 3; call++) await Promise.all([rig.move(split!), rig.move(split!)]);
    expect(await rig.finish(ref)).toMatchObject({ error: null, filesWritten: 1 });
    expect(await digestsIn(to)).toEqual({ f: md5(content), ...MARKER });
  });

  test("an export's rows are encrypted with it too", async () => {
    const [from, to] = [await folder({ "in/a.csv": "id\n1\n" }), await bucketAt(minio.address.endpoint)];
    await copies(copyJob(from, to, { destination: { path: "a.csv", kmsKey: "ours" } }));
    expect(await to.head("a.csv")).toMatchObject({ ServerSideEncryption: "aws:kms" });
  });
});

test("after the first, a small file is one request that the SDK does not see, whatever its key", async () => {
  const { store } = await bucket();
  const put = (path: string, content: string, mode: CommitMode = "if-absent") =>
    store.put(path, Buffer.from(content), mode, { md5: md5(content), contentType: "text/plain;  a=b" });
  await put("first", "");
  const sends = vi.spyOn(S3Client.prototype, "send");
  onTestFinished(() => sends.mockRestore());
  const files = {
    ...Object.fromEntries(["a b", "a+b", "a%20b", "a%2Fb", "d/h#1?x", "naïve", "(it's)*!"].map((name) => [name, name])),
    empty: "",
  };
  for (const [path, content] of Object.entries(files)) expect(await put(path, content)).toBe(true);
  expect([await put("a b", "x"), await put("a b", "x", { replacing: `"${md5("x")}"` })]).toEqual([false, false]);
  expect(sends).not.toHaveBeenCalled();

  await expect(store.put("bad", Buffer.from("x"), "replace", { md5: md5("y") })).rejects.toThrow(/BadDigest/);
  expect(await contentsOf(store)).toEqual({ first: "", ...files });
});
