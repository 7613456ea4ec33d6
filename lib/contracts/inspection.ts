import type { SampleReject } from "./check.ts";

/** What lies directly in a folder. A folder's name ends in "/". */
export interface FolderItem {
  name: string;
  bytes?: number;
  /** An ISO time. */
  modified?: string;
}

export interface NamedType {
  name: string;
  type: string;
}

export interface SourceColumn extends NamedType {
  isKey: boolean;
  /** Of the same few rows in every column and field. Long values are cut short. */
  samples: (string | null)[];
  /** Why there are no samples. */
  hidden?: "masked" | "excluded" | "sensitive";
}

/** A field that the mapping makes. */
export interface MappedField {
  name: string;
  /** The name of its source column. */
  from?: string;
  /** Its place in the job's `mapping.fields`. Absent where the automatic mapping made it. */
  listed?: number;
  /** The column that it fills. Null where it fills none, or the destination could not be asked. */
  to: NamedType | null;
  /** After its converters. An object stands for a row that the mapping rejects. */
  samples: (string | null | { rejected: true })[];
  hidden?: "sensitive";
  /** The rules that found sensitive data in it. */
  sensitive: string[];
  /** As a check tells them. */
  narrowings: string[];
  changes: string[];
}

/** One table's way from its source to its destination. */
export interface FieldsPreview {
  /** True for a byte-for-byte copy, which has no fields. */
  copiesFiles: boolean;
  columns: SourceColumn[];
  /** Empty when the mapping does not fit the source. */
  fields: MappedField[];
  /** Null when the destination has no such table yet, or cannot be read. */
  destinationColumns: NamedType[] | null;
  /** The first few of a sample. */
  rejects: SampleReject[];
  /** What would keep a run from beginning. */
  problem: string | null;
}

/** A split is moved as one slice, or as several in a row. Times are in milliseconds since the epoch. */
export interface SliceReport {
  /** When each attempt began. All but the last failed, died or were stopped. */
  attempts: number[];
  /** Absent, with the counts at 0, until the slice is committed. */
  endedAt?: number;
  rowsRead: number;
  rowsDirty: number;
  bytesRead: number;
}

export interface SplitReport {
  table: string;
  done: boolean;
  slices: SliceReport[];
}

export interface SplitsPage {
  /** Rises when the load is started again, which voids the splits that were seen before. */
  generation: number;
  /** Numbered on from the request's `from`. One that is done never changes. */
  splits: SplitReport[];
  next?: number;
}

export interface TableCounts {
  source: string;
  destination: string | null;
  splits: { total: number; done: number };
  rowsRead: number;
  /** What the destination took. Unless it has no staging, they show only if the run succeeds, and a merge may skip some. */
  rowsLoaded: number;
  rowsDirty: number;
  rowsSkipped: number;
  bytesRead: number;
}
