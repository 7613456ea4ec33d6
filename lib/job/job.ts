import type { SelectionOptions } from "./selection.ts";
import type { Loss } from "../contracts/schema.ts";
import type { ExportLayout } from "./export-layout.ts";
import type { Reading, Writing } from "./format-schema.ts";

import type { CursorOptions, LetterCase, Rename, Shards, TableOptions } from "./tables.ts";
import type { Verifying } from "./verification.ts";

/** SQL that the user wrote, cut at its variables and macros, so that each dialect can turn those into values. */
export type SqlTemplate = (string | { value: string })[];

export type SecretReference = { env: string } | { secret: string };

export type LinkSecret = SecretReference | { file: string } | { typed: true };

export type SecretName = "privateKey" | "passphrase" | "token" | "query" | "accessKeyId" | "secretAccessKey";

/** How to reach a system. Holds references to secrets, never secrets. */
export interface Link {
  /** With no password and no query. For a file store, its root alone: `file:///`, `s3://BUCKET`, `sftp://USER@HOST`. */
  url: string;
  /** Where the URL listed several, those after the first, each with its port if it had one. */
  otherHosts?: string[];
  password?: SecretReference | { typed: true };
  /** The password is a token, signed with this process's AWS credentials. */
  auth?: "iam";
  /** Its name in the job's `links`. */
  name?: string;
  tls: "verify" | "unverified" | "off";
  /** PEM text of certificate authorities to trust. */
  ca?: string;
  endpoint?: string;
  region?: string;
  /** A file store's secrets other than its password. At most one of all these is typed. */
  secrets?: Partial<Record<SecretName, LinkSecret>>;
  role?: string;
  externalId?: string;
  /** SHA-256 fingerprints, or public keys in Base64. Absent: what `known_hosts` says. */
  hostKeys?: string[] | "unverified";
  connections?: number;
  parameters?: Record<string, string>;
  /** Here and below, the options under the system's name: see `valuesOf`. */
  own?: unknown;
}

interface FileSide {
  /** From the store's root. A folder is "" or ends in "/". */
  path?: string;
}

/** A folder through which a warehouse's rows pass as files. */
export interface Stage {
  link: Link;
  /** From the store's root. */
  path: string;
  /** What the warehouse calls the folder, where the job says. */
  seenAs?: string;
}

export type Packing = "gzip" | "zip" | "tar.gz";

export interface SourceOptions extends SelectionOptions, Reading {
  link: Link;
  md5Suffix?: string;
  /** `iv` is in hex. */
  decrypt?: { key: SecretReference; iv?: string };
  unpack?: Packing[];
  maxUnpackRatio?: number;
  table?: string;
  tables?: string[];
  query?: SqlTemplate;
  where?: SqlTemplate;
  /** Further conditions, in the job of one table: see `tableJob`. */
  moreWhere?: SqlTemplate[];
  splitBy?: string;
  cursor?: CursorOptions;
  shards?: Shards;
  stage?: Stage;
  consistency: "best" | "required" | "none";
  own?: unknown;
}

/** What a new table can get besides its columns and primary key. */
export const CARRIED = [
  "indexes",
  "foreignKeys",
  "checks",
  "defaults",
  "identity",
  "generated",
  "partitions",
  "comments",
] as const;

export type Carried = (typeof CARRIED)[number];

export interface DestinationOptions extends FileSide, Writing {
  link: Link;
  table?: string;
  rename?: Rename;
  create: "if-missing" | "never" | "recreate";
  carry: Carried[];
  widenText: number;
  keepNotNull: boolean;
  clear: "none" | "all" | { where: SqlTemplate };
  onConflict: "dirty" | "ignore" | "replace" | "update";
  /** Absent: the primary key. */
  key?: string[];
  staging: boolean;
  stage?: Stage;
  verify?: boolean;
  /** One statement each. */
  before: SqlTemplate[];
  after: SqlTemplate[];
  onNewColumn: "fail" | "add" | "ignore";
  requireEmpty: boolean;
  allowEmpty: boolean;
  duplicates: "abandon" | "replace" | "append" | "skip";
  flatten?: boolean;
  copyContentType?: boolean;
  encrypt?: { key: SecretReference };
  kmsKey?: string;
  layout?: ExportLayout;
  /** A file's name, in the destination's folder. */
  successMarker?: string;
  /** A folder, from the store's root. */
  md5Records?: { path: string };
  own?: unknown;
}

export type Converter =
  | { kind: "trim" | "reverse" | "removeLineBreaks" }
  | { kind: "mask"; keepStart: number; keepEnd: number; character: string }
  | { kind: "replace"; old: string; new: string }
  | { kind: "hash"; key: SecretReference; length: number }
  /** Cut at its variables and macros, as SQL is. */
  | { kind: "expression"; template: SqlTemplate };

/** Where a field's value comes from. */
export type FieldInput =
  | { from: string }
  /** `tableNameAt` has the places in the text at which each table's name goes, in rising order. */
  | { value: string | null; tableNameAt?: number[] }
  /** The source computes it, and gives it as a column whose `computed` is set and whose name is the field's `to`. */
  | { sql: SqlTemplate }
  | { origin: "database" | "table" | "link" | "file" };

/** `key` is what messages call a field that is not in the job's own `mapping`. A `timed` one holds a date macro. */
export type Field = FieldInput & { to?: string; convert: Converter[]; key?: string; timed?: boolean };

export interface Mapping {
  by: "name" | "position";
  case?: LetterCase;
  fields: Field[];
  exclude: string[];
  /** Destination names that come first, in this order. */
  order: string[];
  unlisted: "keep" | "exclude" | "refuse";
}

/** A table of keys and values that expressions can consult. */
export interface Lookup {
  source: SourceOptions;
  key: string;
  value: string;
}

export interface SensitiveOptions {
  /** Whether the job has a `sensitive` section. Without one, a run does not look, and `check` only warns. */
  blocks: boolean;
  /** What a run looks at: the sample that `check` takes, or every row. */
  scan: "sample" | "all";
  /** The built-in rules in force. */
  builtIn: string[];
  rules: { name: string; pattern: string }[];
  /** Destination fields that may hold such values. */
  allow: string[];
}

export interface DirtyOptions {
  /** `Number.MAX_SAFE_INTEGER` where only `perSplit` limits the run. */
  limit: number;
  perSplit?: number;
  /** A folder of a file store, from its root, that gets a copy of the rows. */
  copy?: { link: Link; path: string };
}

export interface Throttle {
  bytesPerSecond?: number;
  rowsPerSecond?: number;
  /** The most that a worker keeps of rows that the destination has not yet accepted. */
  bufferBytes?: number;
}

/** A job as a run stores it: defaults filled in, links inlined, variables and macros frozen. Plain JSON. */
export interface Job {
  name: string;
  group: string;
  timeZone: string;
  source: SourceOptions;
  destination: DestinationOptions;
  /** See `destinationNames`. A run goes on only from those that loaded its own destination. */
  destinationNames: string[];
  mapping: Mapping;
  perTable?: TableOptions[];
  lookups: Record<string, Lookup>;
  sensitive: SensitiveOptions;
  /** For each loss that is allowed: every column, or the named ones. */
  lossy?: Partial<Record<Loss, boolean | string[]>>;
  dirty: DirtyOptions;
  throttle: Throttle;
  /** Absent: the runner's own default. */
  concurrency?: number;
  splitBytes: number;
  retries: { split: number; job: number };
  verification?: Verifying;
}

export type Side = "source" | "destination";

/** Passwords that were typed into a URL or a job file. They are never stored. */
export type TypedPasswords = Partial<Record<Side, string>>;
