import type { System } from "./system.ts";

export const postgres: System = {
  title: "PostgreSQL",
  schemes: ["postgres", "postgresql"],
  database: "required",
  link: { takes: ["auth"] },
  source: { takes: "all for databases" },
  destination: { takes: "all for databases" },
};
