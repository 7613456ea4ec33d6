import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AWKWARD } from "../conformance/awkward.ts";
import { Cli } from "../support/cli.ts";
import { sorted } from "../support/databases.ts";
import { PLACES, SERVER_PLACES } from "../support/places.ts";
import { succeeds } from "../support/run-job.ts";
import { ftpStore, plainSftpStore } from "../support/server-stores.ts";
import { fileListener, webServer } from "../support/web-server.ts";

test.each(SERVER_PLACES)("awkward values go from PostgreSQL to %s and back", async (_, create) => {
  const [database, files] = [await Object.fromEntries(PLACES).postgres!(), await create()];
  await database.put("t", AWKWARD);
  for (const [from, to, name, copy] of [
    [database, files, "t", "out"],
    [files, database, "out", "back"],
  ] as const) {
    await succeeds({
      source: { link: from.link, ...from.source(name) },
      destination: { link: to.link, ...to.destination(copy) },
    });
    expect(await to.get(copy)).toEqual({ ...AWKWARD, rows: sorted(AWKWARD.rows) });
    expect(await to.leftovers()).toEqual([]);
  }
});

test("the command line copies from HTTP to SFTP to FTPS to a folder, and shows and stores no secret", async () => {
  const [sftp, ftp] = [await plainSftpStore(), await ftpStore("implicit")];
  const web = await webServer(fileListener({ "a.bin": "content" }, {}));
  const urlOf = ({ link }: typeof sftp, query: string) => `${link.url.replace("@", `:${link.password}@`)}?${query}`;
  const stops = [
    `${web.url}/a.bin?sig=s3cret`,
    urlOf(sftp, `hostKey=${sftp.link.hostKey}`),
    urlOf(ftp, "tls=unverified"),
    "out/",
  ];
  const cli = new Cli();
  const results = [];
  for (const [index, stop] of stops.slice(1).entries()) results.push(await cli.json("copy", stops[index]!, stop));
  results.push(await cli.json("copy", `${web.url}/absent?sig=s3cret`, "out/"), await cli.json("run", stops[0]!));

  expect(results.map(({ status, report }) => [status, report.filesWritten])).toEqual([
    [0, 1],
    [0, 1],
    [0, 1],
    [1, 0],
    [2, 0],
  ]);
  expect(readFileSync(join(cli.folder, "out/a.bin"), "utf8")).toBe("content");
  expect(web.requests[0]!.url).toBe("/a.bin?sig=s3cret");
  const seen = [
    ...results.flatMap(({ stdout, stderr }) => [stdout, stderr]),
    ...cli.storedPaths().map((path) => readFileSync(path)),
  ];
  expect(seen.join()).not.toMatch(RegExp(["s3cret", sftp.link.password, ftp.link.password].join("|")));
});
