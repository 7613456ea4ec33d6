import type { System } from "./system.ts";

export const mysql: System = {
  title: "MySQL",
  schemes: ["mysql", "mariadb"],
  database: "required",
  link: { takes: ["auth"] },
  source: { takes: "all for databases" },
  destination: { takes: "all for databases" },
};
