import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { Readable } from "node:stream";
import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import tar from "tar-stream";
import { describe, expect, test } from "vitest";
import { ForwardReader } from "../../lib/formats/archives/forward-reader.ts";
import { bucket, copies, copyJob, digests, digestsIn, folder, MARKER, md5, run } from "./copying.ts";
import { contentsOf, streamOf } from "./harness.ts";

type Entry = { name: string; content?: string | Buffer; isLink?: boolean; claims?: number };

async function tarGz(entries: Entry[]): Promise<Buffer> {
  const pack = tar.pack();
  for (const { name, content = "", isLink } of entries) {
    const type = isLink ? "symlink" : name.endsWith("/") ? "directory" : "file";
    pack.entry({ name, type, linkname: isLink ? "/etc" : undefined }, content);
  }
  pack.finalize();
  return gzipSync(await buffer(Readable.from(pack)), { level: 1 });
}

/** By hand, since no library writes the names and sizes that these tests need. */
async function zip(entries: Entry[]): Promise<Buffer> {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const [body, directory] = [[], []] as [Buffer[], Buffer[]];
  let offset = 0;
  for (const { name, content = "", isLink, claims } of entries) {
    const [path, data] = [Buffer.from(name), deflateRawSync(content, { level: 1 })];
    const sizes = words(crc32(content), data.length, claims ?? Buffer.byteLength(content), path.length);
    const common = Buffer.concat([Buffer.of(20, 0, 0, 0, 8, 0, 0, 0, 33, 0), sizes]);
    const attributes = words(isLink ? 0o120777 << 16 : 0, offset);
    directory.push(words(0x02014b50), Buffer.of(20, 3), common, Buffer.alloc(6), attributes, path);
    body.push(words(0x04034b50), common, path, data);
    offset += 30 + path.length + data.length;
  }
  const end = words(0x06054b50, 0, entries.length * 0x10001, Buffer.concat(directory).length, offset);
  return Buffer.concat([...body, ...directory, end, Buffer.alloc(2)]);
}

describe.each([
  ["tar.gz", tarGz],
  ["zip", zip],
])("a %s archive", (unpack, pack) => {
  const unpacking = async (archive: Buffer, more = {}, source = {}) => {
    const [from, to] = [await folder({ [`in/a.${unpack}`]: archive, ...more }), await folder()];
    const { error } = await run(copyJob(from, to, { source: { unpack, ...source } }));
    return { error, found: await contentsOf(to.store) };
  };

  test("is unpacked where it would have gone, and skipped the second time", async () => {
    const files = {
      ...Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`many/${index}`, randomBytes(index * 999)])),
      [`${"long".repeat(40)}/naïve`]: "n",
      large: randomBytes(9_000_000),
    };
    const entries = [
      { name: "many/" },
      ...Object.entries(files).map(([name, content]) => ({ name: `./${name}`, content })),
    ];
    const from = await bucket({ "in/a": "a", [`in/sub/x.${unpack}`]: await pack(entries), "in/z.gz": "z" });
    const to = await bucket();
    const job = copyJob(from, to, { source: { unpack }, destination: { duplicates: "skip" } });
    const { records } = await copies(job);
    expect(await digestsIn(to, "out/sub/")).toEqual(digests(files));
    expect(records.at(-2)!.source).toMatch(`in/sub/x.${unpack}!/./large`);
    expect(await copies(job)).toMatchObject({ filesWritten: 0, filesSkipped: 64 });
  });

  test.each(["../up", "a/../../up", "/root", "..\\up", "C:\\up"])("with the entry %s writes nothing", async (name) => {
    const archive = await pack([{ name: "first", content: "1" }, { name }]);
    expect(await unpacking(archive)).toEqual({
      error: expect.stringMatching(/leads out of the destination/),
      found: {},
    });
  });

  test("with a link reports it, and makes none", async () => {
    const { error, found } = await unpacking(await pack([{ name: "etc", isLink: true }, { name: "etc/x" }]));
    expect(error).toMatch(/!\/etc is a symbolic link/);
    expect(found).toEqual({ "out/etc/x": "" });
  });

  test("with one name twice, or a name that another file has, fails", async () => {
    const twice = await unpacking(await pack([{ name: "a" }, { name: "./a" }]));
    expect(twice).toEqual({ error: expect.stringMatching(/would both be copied to a\./), found: {} });
    for (const content of ["same", "other"]) {
      const { error, found } = await unpacking(await pack([{ name: "b", content }]), { "in/b": "same" });
      expect(error).toMatch(/both copied to|has the same name/);
      expect(found).toEqual({ "out/b": content });
    }
  });

  test("that is cut short, or fails its sidecar, writes nothing", async () => {
    const archive = await pack([{ name: "a", content: randomBytes(99_999) }, { name: "b" }]);
    expect(await unpacking(archive.subarray(0, -6))).toEqual({ error: expect.stringMatching(/cut short/), found: {} });
    const withSidecar = (digest: string) =>
      unpacking(archive, { [`in/a.${unpack}.md5`]: digest }, { md5Suffix: ".md5" });
    expect(await withSidecar(md5(""))).toEqual({ error: expect.stringMatching(/its sidecar says/), found: {} });
    expect((await withSidecar(md5(archive))).error).toBeNull();
  });

  test("that swells past the ratio writes nothing", async () => {
    const bomb = await pack([{ name: "a" }, { name: "zeros", content: Buffer.alloc(70_000_000) }]);
    expect(await unpacking(bomb)).toEqual({ error: expect.stringMatching(/more than 200 times/), found: {} });
  });
});

test("a zip entry that lies about its size, or fails its checksum, does not show", async () => {
  const entries = [
    { name: "liar", content: Buffer.alloc(99_999), claims: 9 },
    { name: "short", content: "abc", claims: 9 },
  ];
  const [from, to] = [await folder({ "in/a.zip": await zip(entries) }), await folder()];
  const { error } = await run(copyJob(from, to, { source: { unpack: "zip" } }));
  expect(error).toMatch(/liar: it is larger than the archive says.*short: it does not match its checksum/);
  expect(await contentsOf(to.store)).toEqual({});
});

test("gzip is unpacked through all its members, and a cut or swollen file does not show", async () => {
  const members = Buffer.concat([gzipSync("id\n1\n"), gzipSync("2\n3\n")]);
  const job = async (content: Buffer, to: { link: object }) =>
    copyJob(await folder({ "in/m.csv.gz": content }), to, { source: { unpack: ["gzip", "zip"] } });
  const [whole, none] = [await bucket(), await bucket()];
  await copies(await job(members, whole));
  expect(await digestsIn(whole)).toEqual({ "m.csv": md5("id\n1\n2\n3\n"), ...MARKER });

  expect((await run(await job(members.subarray(0, -6), none))).error).toMatch(/m.csv.gz: unexpected end/);
  expect((await run(await job(Buffer.concat([members, Buffer.from("more")]), none))).error).toMatch(/Cannot unpack/);
  expect((await run(await job(Buffer.alloc(0), none))).error).toMatch(/Cannot unpack/);
  expect((await run(await job(gzipSync(Buffer.alloc(70_000_000)), none))).error).toMatch(/maxUnpackRatio/);
  expect([await contentsOf(none.store), await none.leftovers()]).toEqual([{}, []]);
});

test("ranges of one stream can be read at once and out of order", async () => {
  const content = Buffer.from("0123456789");
  const starts: number[] = [];
  const open = (start: number) => (
    starts.push(start),
    streamOf(...[...content.subarray(start)].map((byte) => Buffer.of(byte)))
  );
  const reader = new ForwardReader(open, true);
  const text = async (start: number, end: number) => String(await buffer(reader.read(start, end)));
  expect(await Promise.all([text(3, 6), text(8, 99), text(4, 5)])).toEqual(["345", "89", "4"]);
  expect(await text(0, 2)).toBe("01");
  expect(starts).toEqual([3, 0]);
});
