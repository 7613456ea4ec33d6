import { expect, test } from "vitest";
import { admitToStack } from "../../functions/shared/admit.ts";
import { refusalOf, resolve } from "../job/resolving.ts";

const FINGERPRINT = `SHA256:${"a+/".repeat(14)}a`;
const from = (link: unknown, more = {}) => ({ source: { link, ...more } });

test.each([
  ["sftp://me@Host/in/a%20b.csv", undefined, { url: "sftp://me@host" }, "in/a b.csv"],
  ["sftp://me@h", "in/", {}, "~/in/"],
  ["sftp://me@h", "/srv/in/", {}, "srv/in/"],
  ["sftp://me@h/~/in", "./x/../a.csv", {}, "~/in/a.csv"],
  ["sftp://me@h/srv/", "/in/", {}, "srv/in/"],
  [
    `sftp://me@h:2/a?hostKey=${FINGERPRINT}&privateKey=/k`,
    undefined,
    { hostKeys: [FINGERPRINT], secrets: { privateKey: { file: "/k" } } },
    "a",
  ],
  ["ftp://h/a", undefined, { tls: "verify" }, "a"],
  ["ftp://localhost/a", undefined, { tls: "off" }, "a"],
  ["ftp://h/a?tls=off", undefined, { tls: "off" }, "a"],
  ["ftps://me:${env:P}@localhost/a", undefined, { tls: "verify", password: { env: "P" } }, "a"],
  ["webhdfs://me@h:9871", "user/me/", { tls: "verify" }, "user/me/"],
  ["https://h/a.csv?sig=1", undefined, { url: "https://h", secrets: { query: { typed: true } } }, "a.csv"],
  [
    { url: "http://h/a", parameters: { day: "${dateformat(yyyy)}" } },
    undefined,
    { tls: "off", parameters: { day: "1970" } },
    "a",
  ],
])("%j with the path %s", async (link, path, resolved, expected) => {
  expect((await resolve(from(link, { path }))).job.source).toMatchObject({ link: resolved, path: expected });
});

test.each([
  ["sftp://h/a", "names no user"],
  ["sftp://me@h/a?colour=red", "has a URL parameter that is not hostKey, privateKey or passphrase"],
  [{ url: "sftp://me@h/a", hostKey: "aa:bb" }, "hostKey must be a fingerprint"],
  [{ url: "sftp://me@h/a", tls: "off" }, "tls means nothing for sftp://"],
  [{ url: "sftp://me@h/a", privateKey: "-----BEGIN" }, "privateKey cannot be written out"],
  ["ftp://a%0D%0ADELE@h/a", "is not a valid URL"],
  ["ftp://h/a?tls=maybe", "tls must be verify, unverified or off"],
  ["ftps://h/a?tls=off", "tls is off, but ftps:// is encrypted"],
  ["http://me:pw@h/a", "is not encrypted"],
  ["https://me:pw@h/a?sig=1", "more than one of a password, a token and a query written out"],
  ["https://h/in/", "HTTP cannot list one"],
  ["hdfs://h/a", "Write webhdfs://"],
  [{ url: "s3://b/a", accessKeyId: "${env:A}" }, "Give accessKeyId and secretAccessKey together"],
])("%j is refused", async (link, message) => {
  expect(await refusalOf(from(link))).toContain(message);
});

test("HTTP is no destination", async () => {
  expect(await refusalOf({ destination: { link: "https://h/a.csv" } })).toContain("can only be read");
});

test.each([
  [from({ url: "sftp://me@h/a", privateKey: { file: "/proc/self/environ" } }), "takes its privateKey from a file"],
  [from({ url: "webhdfs://h/a", token: "${env:T}" }), "token: { secret: NAME }"],
  [from("https://h/a?sig=1"), "has a typed query"],
  [from("s3://b/in/", { list: { link: "/etc/passwd" } }), "is a local path"],
  [from("s3://b/in/", { list: { link: "s3://state/jobs/x" } }), "state bucket"],
])("a stack refuses %j", async (changes, message) => {
  const { job } = await resolve(changes);
  expect(() => admitToStack(job, { stateBucket: "state", pins: { links: [], keys: [] } })).toThrow(message);
});
