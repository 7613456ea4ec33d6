import type { System } from "./system.ts";

export const sqlserver: System = {
  title: "SQL Server",
  schemes: ["sqlserver", "mssql"],
  database: "required",
  untried: true,
  source: { takes: "all for databases" },
  destination: {
    takes: "all for databases",
    cannot: { skipStaging: "A row that it refuses there may end the whole transaction. Remove the option." },
  },
};
