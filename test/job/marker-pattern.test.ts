import { expect, test } from "vitest";
import { markerPattern, mayTrigger } from "../../lib/job/marker-pattern.ts";

const variables = { markerFolder: "sample", region: "e.u" };

test.each<[string, string, string, string | undefined]>([
  ["in/", "ok", "in/ok", "in"],
  ["in/", "ok", "in/sub/ok", undefined],
  ["in/data.csv", "ok", "in/ok", "in"],
  ["in/${markerFolder}/", "ok", "in/a/b/ok", "a/b"],
  ["in/dt=${markerFolder}/${region}/", "ok", "in/dt=1/e.u/ok", "1"],
  ["in/dt=${markerFolder}/${region}/", "ok", "in/dt=1/exu/ok", undefined],
  ["${markerFolder}/", "${markerFolder}1.ok", "a/a1.ok", "a"],
  ["${markerFolder}/", "${markerFolder}1.ok", "a/b1.ok", undefined],
  ["in/${dateformat(yyyyMMdd)}/", "ok", "in/20270105/ok", "in/20270105"],
  ["in/${dateformat(yyyyMMdd)}/", "ok", "in/20270104/ok", undefined],
])("with the path %s and the marker %s, %s has the folder %s", async (path, name, key, folder) => {
  const source = { link: "landing", path, startMarker: { name, trigger: true } };
  const job = { variables, timeZone: "Asia/Tokyo", links: { landing: "s3://b" }, source, destination: { link: "o/" } };

  const pattern = await markerPattern(job, new Date("2027-01-04T20:00Z"), { baseFolder: "/" });

  expect(pattern.variablesFor(key)?.markerFolder).toBe(folder);
  expect([mayTrigger(job, key), mayTrigger(job, `${key}.csv`)]).toEqual([true, false]);
});
