import type { System } from "./system.ts";

export const postgres: System = {
  title: "PostgreSQL",
  schemes: ["postgres", "postgresql"],
  database: "required",
  source: { takes: "all for databases" },
  destination: { takes: "all for databases" },
};
