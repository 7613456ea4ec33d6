import type { Page, PageRequest } from "../../contracts/catalogue.ts";
import type { FieldsPreview, FolderItem, SplitsPage, TableCounts } from "../../contracts/inspection.ts";
import type { StartRequest } from "../operations.ts";

/** Takes a saved link's `name`, or a link's options as its `document`. */
export interface BrowseRequest extends PageRequest {
  name?: string;
  document?: unknown;
  /** What the document's relative paths start from. */
  baseFolder?: string;
}

export interface FieldsRequest extends StartRequest {
  /** One of a job's `source.tables`, as `linkTables` names it. The default is the first. */
  table?: string;
}

/** For those who build and watch jobs. None of these writes anything. */
export interface InspectOperations {
  /** By name. `search` is a part of it, in either case. */
  linkTables(request: BrowseRequest & { search?: string }): Promise<Page<string>>;
  /** By name. `folder` is relative to the link, and is literal text. */
  linkFolder(request: BrowseRequest & { folder: string }): Promise<Page<FolderItem>>;
  /** Of one table. Never shows what the job masks or excludes, or what looks sensitive. */
  fields(request: FieldsRequest): Promise<FieldsPreview>;
  splits(request: { runId: string; from?: number }): Promise<SplitsPage>;
  /** In the order of the plan. */
  runTables(request: PageRequest & { runId: string }): Promise<Page<TableCounts>>;
}
