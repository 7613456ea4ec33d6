import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { ftpStore, sftpStore } from "../support/server-stores.ts";
import { digestsIn, MARKER, md5 } from "./copying.ts";
import { putAll } from "./harness.ts";

test.each([
  ["SFTP", sftpStore],
  ["FTP", ftpStore],
])("a copy to %s that is stopped inside a file lets its process end, and resumes", async (_, open) => {
  const to = await open();
  await putAll(to.store, { "out/_SUCCESS": "" });
  const cli = new Cli({ FERRYLINE_DESTINATION_PASSWORD: to.link.password as string | undefined });
  const content = randomBytes(13_000_000);
  cli.write("in/large", content);
  const destination = { link: to.link, path: "out/", successMarker: "_SUCCESS" };
  const job = { source: { link: "in/" }, destination, throttle: { megabytesPerSecond: 5 } };
  const command = cli.start("run", cli.jobFile(job), "--json");
  await expect.poll(() => to.leftovers(), { timeout: 60_000, interval: 10 }).toHaveLength(1);
  command.process.kill("SIGINT");

  const { report } = await command.result;
  expect([report.status, await digestsIn(to)]).toEqual(["stopped", {}]);
  expect((await cli.json("resume", report.runId)).report).toMatchObject({ error: null, filesWritten: 1 });
  expect([await digestsIn(to), await to.leftovers()]).toEqual([{ large: md5(content), ...MARKER }, []]);
});
