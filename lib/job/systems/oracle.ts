import * as z from "zod/mini";
import { optional, plainText, section } from "../options.ts";
import { ownOptions, type System } from "./system.ts";

export const oracleSource = ownOptions(
  () =>
    section({
      partitions: optional(
        z.array(plainText).check(z.minLength(1)),
        "Only these partitions or subpartitions of `source.table`.",
      ),
    }),
  async ({ partitions }, key, expand) => ({
    partitions: partitions && (await Promise.all(partitions.map((name) => expand.name(`${key}.partitions`, name)))),
  }),
);

export const oracle: System = {
  title: "Oracle",
  schemes: ["oracle"],
  database: "required",
  untried: true,
  source: { takes: "all for databases", own: oracleSource },
  destination: {
    takes: "all for databases",
    cannot: {
      skipStaging: "Rows are loaded only into tables of the run's own. Remove the option.",
      recreate: "It cannot swap two tables in one step. Use clear: all.",
    },
  },
};
