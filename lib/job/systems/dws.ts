import * as z from "zod/mini";
import { invalid } from "../mistakes.ts";
import { mustBe, optional, plainText, section } from "../options.ts";
import { ownOptions, type System } from "./system.ts";

export interface DwsOptions {
  distribution?: string[] | "replication" | "roundrobin";
  storage: "row" | "column";
  compression?: "no" | "low" | "middle" | "high";
}

export const dwsDestination = ownOptions(
  () =>
    section({
      distribution: optional(
        z.union(
          [z.array(plainText).check(z.minLength(1)), z.enum(["replication", "roundrobin"])],
          mustBe("a list of columns, replication or roundrobin"),
        ),
        "The columns by which a new table's rows are spread. By default its primary key, and without one `roundrobin`.",
      ),
      storage: optional(z.enum(["row", "column"]), "How a new table is stored. By default `row`."),
      compression: optional(
        z.enum(["no", "low", "middle", "high"]),
        "For `storage: column`. By default the server's, `low`.",
      ),
    }),
  ({ distribution, storage = "row", compression }, key): DwsOptions => {
    if (compression && storage === "row")
      throw invalid(
        `${key}.compression`,
        "needs storage: column, since DWS does not compress rows. Set that, or remove it.",
      );
    return { distribution, storage, compression };
  },
);

export const dws: System = {
  title: "DWS",
  schemes: ["dws"],
  database: "required",
  untried: true,
  source: { takes: "all for databases" },
  destination: {
    takes: "all for databases",
    own: dwsDestination,
    cannot: { skipStaging: "Rows are loaded only into tables of the run's own. Remove the option." },
  },
};
