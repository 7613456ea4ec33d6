import * as z from "zod/mini";
import { choice, defaulted, flag, mustBe, optional, plainText, section, wholeNumber } from "../options.ts";
import { numbersOfPartitions, resolveTimes, streamOptions } from "./streams.ts";
import { ownOptions, type System } from "./system.ts";

export const LOGHUB_METADATA = ["time", "time_ns_part", "topic", "source", "tags", "shard"] as const;

export const loghubSource = ownOptions(
  () =>
    section({
      shards: optional(numbersOfPartitions(), "The shards to read. The default is all, read-only ones included."),
      ...streamOptions(),
      columns: defaulted(
        z.array(plainText, mustBe("a list of names")),
        [],
        "Fields that become columns, in this order, even if no log has them. Others follow.",
      ),
      metadata: defaulted(
        z.array(choice(LOGHUB_METADATA), mustBe(`a list of any of ${LOGHUB_METADATA.join(", ")}`)),
        [...LOGHUB_METADATA],
        "Adds these as the columns `__time__`, `__topic__` and so on.",
      ),
      inferTypes: defaulted(flag, true, "`false` gives a new table text columns only."),
      batchSize: defaulted(wholeNumber(1, 1000), 100, "How many log groups each request asks for."),
    }),
  async ({ from, before, shards, ...options }, key, expand) => ({
    ...options,
    ...(await resolveTimes({ from, before }, key, expand)),
    hasStart: from !== undefined,
    partitions: shards,
    columns: [...new Set(options.columns)],
    metadata: [...new Set(options.metadata)],
  }),
);

export const loghub: System = {
  title: "LogHub",
  schemes: ["loghub"],
  database: "none",
  untried: true,
  source: { takes: ["table", "tables", "onlyNew"], own: loghubSource },
};
