import type { System } from "./system.ts";

export const shentong: System = {
  title: "ShenTong",
  schemes: ["shentong", "oscar"],
  database: "required",
  untried: true,
  source: { takes: "all for databases" },
};
