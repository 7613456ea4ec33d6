import { expect, test, vi } from "vitest";
import { failure, putAll, s3Store } from "../files/harness.ts";
import { openStore } from "../support/open-store.ts";
import { servers } from "../testbed/index.ts";

const own = { accessKeyId: "${env:ID}", secretAccessKey: "${env:KEY}" };
const keys = { ID: servers.minio.accessKeyId, KEY: servers.minio.secretAccessKey };
const role = "arn:aws:iam::123456789012:role/reader";

test("a link's own key, and a role assumed with it, take the place of the SDK's", async ({ onTestFinished }) => {
  const { link, store } = await s3Store();
  await putAll(store, { f: "x" });
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", "wrong");
  onTestFinished(() => void vi.unstubAllEnvs());
  const opened = async (more: object, environment = keys) => (await openStore({ ...link, ...more }, environment)).store;

  await expect((await opened({})).get("f")).rejects.toMatchObject(failure("refused", /credentials/));
  for (const more of [own, { ...own, role }]) {
    const reached = await opened(more);
    await putAll(reached, { g: JSON.stringify(more) });
    expect(String(await reached.get("g"))).toBe(JSON.stringify(more));
  }
  const denied = (await opened({ ...own, role }, { ...keys, KEY: "wrong" })).get("f");
  await expect(denied).rejects.toMatchObject(failure("refused", /Cannot assume the role arn:aws:iam/));
});
