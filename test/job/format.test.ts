import { expect, test } from "vitest";
import { refusalOf, resolve } from "./resolving.ts";

const between = (source: object, destination: object, rest = {}): object => ({
  source: { link: "in/", ...source },
  destination: { link: "s3://b/out/", ...destination },
  ...rest,
});

test.each<[object, string | undefined]>([
  [{ link: "a.txt" }, "csv"],
  [{ link: "a.json", format: "csv" }, "csv"],
  [{ link: "a.NDJSON.gz" }, "json"],
  [{ link: "a.snappy.parquet" }, "parquet"],
  [{ link: "a.log", json: {} }, "json"],
  [{ link: "in/", files: ["*.orc", "!*.csv"] }, "orc"],
  [{ link: "in/" }, undefined],
])("%j is read as %s", async (source, format) => {
  expect((await resolve({ source })).job.source.format).toBe(format);
});

test.each<[object, string | undefined, string]>([
  [between({}, {}), "binary", "binary"],
  [between({ path: "a.csv" }, {}), "binary", "binary"],
  [between({ path: "a.csv" }, { path: "b.csv" }), "binary", "binary"],
  [between({ path: "a.zip" }, { path: "b.zip" }), "binary", "binary"],
  [between({ path: "a.csv" }, { path: "b.parquet", format: "binary" }), "binary", "binary"],
  [between({ path: "a.csv" }, { path: "b.parquet" }), "csv", "parquet"],
  [between({ path: "a.csv" }, { path: "b.tsv" }), "csv", "csv"],
  [between({ path: "a.csv.gz" }, { path: "b.csv" }), "csv", "csv"],
  [between({}, { path: "all.csv" }), undefined, "csv"],
  [between({ format: "csv" }, {}), "csv", "csv"],
  [between({ path: "a.csv" }, { csv: { delimiter: ";" } }), "csv", "csv"],
  [between({ path: "a.csv" }, { path: "b.csv" }, { mapping: { exclude: ["secret"] } }), "csv", "csv"],
])("%j goes from %s to %s", async (document, from, to) => {
  const { source, destination } = (await resolve(document)).job;
  expect([source.format, destination.format]).toEqual([from, to]);
});

test.each<[object, string]>([
  [{ source: { link: "a.bin", format: "binary" } }, "source.format can be binary only between two file stores"],
  [{ source: { link: "a.json", csv: {} } }, "source.csv has no effect, as the format is json"],
  [between({ format: "binary" }, { format: "orc" }), "destination.format is about rows"],
  [between({ format: "binary" }, {}, { mapping: { exclude: ["secret"] } }), "mapping is about rows"],
])("%j is refused", async (document, message) => {
  expect(await refusalOf(document)).toContain(message);
});
