import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { serverStores } from "../support/server-stores.ts";
import { copies, copyJob, digests, digestsIn, folder, MARKER, md5, verify } from "./copying.ts";

// The other tests of copies use OpenSSH.
test.each(serverStores.filter(([name]) => name !== "SFTP"))("a copy goes to %s and back", async (_, open) => {
  const files = { "in/a b#?": "a", "in/empty": "", "in/.hidden": "h", "in/deep/naïve": randomBytes(600_000) };
  const [from, server, back] = [await folder(files), await open(), await folder()];
  const there = copyJob(from, server, { destination: { duplicates: "skip" } });
  await copies(there);
  await server.store.put("out/.hidden", Buffer.from("x"), "replace");
  expect((await verify(there)).status).toBe("failed");
  expect(await copies(there)).toMatchObject({ filesWritten: 1, filesSkipped: 3 });
  await copies(copyJob(from, server, { source: { path: "in/a b#?" }, destination: { path: "out/empty" } }));

  await copies(copyJob(server, back, { source: { path: "out/" } }));
  expect(await digestsIn(back)).toEqual({ ...digests(files, "in/"), empty: md5("a"), ...MARKER });
  expect(await server.leftovers()).toEqual([]);
});
