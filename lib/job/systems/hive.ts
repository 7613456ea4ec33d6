import type { System } from "./system.ts";
import { layoutOptions, partitionOptions, WAREHOUSE_READS, WAREHOUSE_WRITES } from "./warehouse.ts";

export const hive: System = {
  title: "Hive",
  schemes: ["hive", "hive2"],
  database: "optional",
  source: { takes: WAREHOUSE_READS, own: partitionOptions },
  destination: {
    takes: [...WAREHOUSE_WRITES, "key", "onConflict"],
    own: layoutOptions,
    cannot: { recreate: "It cannot swap two tables in one step. Use clear: all." },
    stagesIn: ["s3", "webhdfs", "swebhdfs", "file"],
  },
};
