export { Ferryline } from "../infra/ferryline.ts";
export type { LinkProps } from "../infra/link-props.ts";
export type { FerrylineProps } from "../infra/props.ts";
export type { CheckReport } from "./contracts/check.ts";
export type { DirtyRow, RunReport, RunStatus } from "./contracts/report.ts";
export type { JobFile } from "./job/schema.ts";
