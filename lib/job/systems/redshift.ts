import * as z from "zod/mini";
import { anyText, mustBe, optional, plainText, section } from "../options.ts";
import { ownOptions, type System } from "./system.ts";
import { WAREHOUSE_READS, WAREHOUSE_WRITES } from "./warehouse.ts";

export const redshiftDestination = ownOptions(
  () =>
    section({
      iamRole: optional(
        anyText.check(z.regex(/^arn:[\w-]+:iam::\d+:role\/\S+$/, "must be the ARN of a role.")),
        "The role with which `COPY` reads the stage. The default is the cluster's default role.",
      ),
      distKey: optional(plainText, "The distribution column of a new table."),
      sortKey: optional(
        z.union([plainText, z.array(plainText)], mustBe("a column's name, or a list of them")),
        "The sort key of a new table.",
      ),
    }),
  ({ sortKey = [], ...rest }) => ({ ...rest, sortKey: [sortKey].flat() }),
);

export const redshift: System = {
  title: "Redshift",
  schemes: ["redshift"],
  database: "required",
  untried: true,
  source: { takes: WAREHOUSE_READS },
  destination: { takes: WAREHOUSE_WRITES, own: redshiftDestination, stagesIn: ["s3"] },
};
