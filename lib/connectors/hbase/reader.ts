import { FerrylineError } from "../../contracts/errors.ts";
import type { Column } from "../../contracts/schema.ts";
import type { Piece, Position, Sizing, Split } from "../../contracts/source.ts";
import type { TimeRange } from "../../job/systems/hbase.ts";
import type { KeyedReading } from "../../job/systems/keyed.ts";
import { ahead } from "../keyed/ahead.ts";
import type { Page } from "../keyed/page.ts";
import type { Found, KeyedReader } from "../keyed/store.ts";
import { Admin } from "./admin.ts";
import { spellingOf } from "./cells.ts";
import type { Cluster } from "./cluster.ts";
import { familyOf, fullName, parseName, type TableName } from "./names.ts";
import { fieldName, pagesOf, type Subject } from "./pages.ts";
import { NO_BOUND, Regions, sizesOf } from "./regions.ts";

const MEGABYTE = 1024 * 1024;
/** For a region of less than a megabyte, and for one whose size this user may not know. */
const [SMALL_REGION_BYTES, USUAL_REGION_BYTES] = [64 * 1024, 256 * MEGABYTE];
const SAMPLE_ROWS = 1000;
const HIDDEN_KEYS = { cause: "the job masks or excludes its row key", fix: "Keep the key as it is" };
const FAMILY_MARK = "family ";

export interface Scope extends Subject {
  /** The bounds of splits and the places to stop are row keys, and are stored. */
  hidesKeys: boolean;
}

/** In Base64. */
interface Bounds {
  start: string;
  end: string;
}

type Resumption = { start: string; isAfter?: boolean };
type Options = KeyedReading & TimeRange & { families?: string[] };

/** The family that a column was read from, where its name does not say. */
export function originalFamily({ native }: Column): string | undefined {
  return native?.family === "hbase" ? native.declaration.slice(FAMILY_MARK.length) : undefined;
}

export class HBaseReader implements KeyedReader<Scope> {
  readonly section = "source.hbase";
  readonly options: Options;
  readonly admin: Admin;
  readonly #cluster: Cluster;
  readonly #regions: Regions;

  constructor(cluster: Cluster, options: Options) {
    this.options = options;
    this.admin = new Admin(cluster);
    this.#cluster = cluster;
    this.#regions = new Regions(cluster);
  }

  reach(): Promise<unknown> {
    return this.admin.names();
  }

  async names(): Promise<{ names: string[]; notes: string[] }> {
    return { names: await this.admin.names(), notes: [] };
  }

  async find(name: string, hidesKeys: boolean): Promise<Found<Scope>> {
    const { families, from, to } = this.options;
    const table = parseName(name, this.#cluster.namespace);
    if (!(await this.admin.exists(table))) {
      throw new FerrylineError(
        "refused",
        `There is no table ${fullName(table)} in ${this.#cluster.url}. Check its name and namespace.`,
      );
    }
    const known = await this.admin.families(table);
    const chosen = families ?? known ?? (await this.#firstFamilies(table));
    const bareFamily = chosen.length === 1 ? chosen[0] : undefined;
    const columns = this.options.columns?.map((column) => qualified(column, bareFamily));
    const stray = [...(families ?? []), ...(columns ?? []).map(familyOf)].find(
      (family) => known?.includes(family) === false || families?.includes(family) === false,
    );
    if (stray !== undefined) {
      throw new FerrylineError(
        "refused",
        `${this.section} names the family ${stray}, but ${name} is read with ${(known ?? chosen).join(", ")}.`,
      );
    }
    const note = `Only cells of the time range are read from ${name}. A row's other cells count as NULL.`;
    return {
      name: table.name,
      address: `${this.#cluster.address}/${fullName(table)}`,
      estimatedBytes: await this.estimate(table),
      scope: { table, bareFamily, families: columns ? undefined : families, columns, from, to, hidesKeys },
      fields: columns?.map((column) => fieldName(spellingOf(column), bareFamily)!),
      native: bareFamily === undefined ? undefined : { family: "hbase", declaration: FAMILY_MARK + bareFamily },
      notes: (from ?? to) === undefined ? [] : [note],
    };
  }

  async estimate(table: TableName): Promise<number> {
    return (await this.#sized(table)).reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Neighbours share a split while they fit one. */
  async *splits(scope: Scope, _: number, sizing: Sizing, from?: Position): AsyncIterable<Piece<Split<Bounds>>> {
    const most = sizing.single || scope.hidesKeys ? Infinity : sizing.splitBytes;
    let start = (from as string | undefined) ?? "";
    const first = Buffer.from(start, "base64");
    const regions = (await this.#sized(scope.table)).filter(({ end }) => end.length === 0 || end.compare(first) > 0);
    let estimatedBytes = 0;
    for (const [index, region] of regions.entries()) {
      estimatedBytes += region.bytes;
      const following = regions[index + 1];
      if (following && estimatedBytes + following.bytes <= most) continue;
      const end = region.end.toString("base64");
      yield {
        data: {
          estimatedBytes,
          unbroken: false,
          detail: { start, end },
          oneScan: scope.hidesKeys ? HIDDEN_KEYS : undefined,
        },
        next: following && end,
      };
      [start, estimatedBytes] = [end, 0];
    }
  }

  explainCut({ hidesKeys }: Scope): string {
    return hidesKeys ? `one scan, because ${HIDDEN_KEYS.cause}` : "regions";
  }

  async *pages(scope: Scope, split?: Split<Bounds>, from?: Position): AsyncIterable<Piece<Page>> {
    const { start, isAfter } = (from as Resumption | undefined) ?? { start: split?.detail.start ?? "" };
    const range = { start: Buffer.from(start, "base64"), isAfter, end: Buffer.from(split?.detail.end ?? "", "base64") };
    const pages = pagesOf(this.#cluster, this.#regions, scope, range, split ? undefined : SAMPLE_ROWS);
    for await (const { page, rest } of split ? ahead(pages) : pages) {
      const next =
        rest && !scope.hidesKeys ? { start: rest.start.toString("base64"), isAfter: rest.isAfter } : undefined;
      yield { data: page, next };
    }
  }

  close(): void {
    this.#cluster.close();
  }

  async #sized(table: TableName): Promise<{ end: Buffer; bytes: number }[]> {
    return this.#cluster.patiently(async (isAgain) => {
      const regions = await this.#regions.of(table, isAgain);
      return (await sizesOf(this.#cluster, table, regions)).map((megabytes, index) => ({
        end: regions[index]!.end,
        bytes: megabytes === undefined ? USUAL_REGION_BYTES : megabytes * MEGABYTE || SMALL_REGION_BYTES,
      }));
    });
  }

  async #firstFamilies(table: TableName): Promise<string[]> {
    const whole = { start: NO_BOUND, end: NO_BOUND };
    for await (const { page } of pagesOf(this.#cluster, this.#regions, { table }, whole, SAMPLE_ROWS)) {
      if (page.rowCount > 0) return [...new Set(page.names.flatMap((name) => (name ? familyOf(name) : [])))];
    }
    return [];
  }
}

function qualified(column: string, bareFamily: string | undefined): string {
  if (familyOf(column)) return column;
  if (bareFamily !== undefined) return `${bareFamily}:${column}`;
  throw new FerrylineError(
    "refused",
    `source.hbase.columns has ${column}, which names no family. Write FAMILY:${column}.`,
  );
}
