import * as z from "zod/mini";
import { defaulted, flag, mustBe, optional, plainText, section } from "../options.ts";
import { ownOptions, type System } from "./system.ts";

export const clickhouseSource = ownOptions(
  () =>
    section({
      binary: defaulted(
        z.array(plainText, mustBe("a list of columns, as COLUMN or TABLE.COLUMN")),
        [],
        "The `String` and `FixedString` columns that hold bytes and not UTF-8 text.",
      ),
      final: defaulted(
        flag,
        true,
        "Reads a table whose engine merges rows as if it had done so (`FINAL`). With `false`, every stored row is read.",
      ),
    }),
  (options) => options,
);

export const clickhouseDestination = ownOptions(
  () =>
    section({
      orderBy: optional(plainText, "SQL: a new table's sorting key. The default is the source's key."),
      partitionBy: optional(plainText, "SQL: a new table's partition key, such as `toYYYYMM(created_at)`."),
      bypassViews: defaulted(
        flag,
        false,
        "Loads a table that feeds materialized views, though they will not see the rows.",
      ),
      onlyWriter: defaulted(
        flag,
        false,
        "Says that nobody else writes to the partitions that `clear.where` rewrites. `clear.where` needs it.",
      ),
    }),
  (options) => options,
);

export const clickhouse: System = {
  title: "ClickHouse",
  schemes: ["clickhouse"],
  database: "required",
  source: { takes: ["table", "tables", "query", "where", "splitBy", "consistency"], own: clickhouseSource },
  destination: {
    takes: ["table", "rename", "create", "clear", "requireEmpty", "allowEmpty", "key", "onNewColumn", "onConflict"],
    own: clickhouseDestination,
  },
};
