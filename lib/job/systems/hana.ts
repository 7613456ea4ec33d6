import type { System } from "./system.ts";

export const hana: System = {
  title: "SAP HANA",
  schemes: ["hana", "hdb"],
  database: "optional",
  untried: true,
  source: { takes: "all for databases" },
};
