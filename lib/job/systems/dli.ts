import * as z from "zod/mini";
import { anyText, described, section } from "../options.ts";
import { hive } from "./hive.ts";
import { ownOptions, type System } from "./system.ts";
import { partitionOptions, WAREHOUSE_READS } from "./warehouse.ts";

const word = anyText.check(z.regex(/^\w+$/, "must be letters, digits and underscores."));

export const dliLink = ownOptions(
  () =>
    section({
      project: described(word, "The ID of the region's project."),
      queue: described(word, "The SQL queue that runs the statements."),
    }),
  (options) => options,
);

export const dli: System = {
  title: "DLI",
  schemes: ["dli"],
  database: "required",
  untried: true,
  link: { takes: [], own: dliLink },
  source: { takes: [...WAREHOUSE_READS, "stage"], own: partitionOptions, stagesIn: ["s3"] },
  destination: { ...hive.destination!, stagesIn: ["s3"] },
};
