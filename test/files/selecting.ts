import { utimesSync } from "node:fs";
import { join } from "node:path";
import type { RunReport } from "../../lib/contracts/report.ts";
import { Rig } from "../engine/rig.ts";
import { parseCsv } from "../support/places.ts";
import { folder, type End } from "./copying.ts";
import { contentsOf, putAll } from "./harness.ts";

export const FORMATS = ["binary", "csv"] as const;

/** A job that is run again and again on files whose one row is their own path. */
export class Selecting {
  readonly rig = new Rig();
  readonly from: End & { root?: string };
  readonly #to: End;
  readonly #format: string;

  private constructor(from: End, to: End, format: string) {
    this.from = from;
    this.#to = to;
    this.#format = format;
  }

  static async of(format: string, paths: string[], create: () => Promise<End> = folder): Promise<Selecting> {
    const selecting = new Selecting(await create(), await folder(), format);
    await selecting.add(...paths);
    return selecting;
  }

  add(...paths: string[]): Promise<void> {
    return putAll(this.from.store, Object.fromEntries(paths.map((path) => [path, `path\n"${path}"\n`])));
  }

  touch(path: string, time: string): void {
    utimesSync(join(this.from.root!, path), new Date(time), new Date(time));
  }

  request(source: object, more: object = {}) {
    const document = {
      source: { link: this.from.link, path: "in/", format: this.#format, ...source },
      destination: { link: this.#to.link, path: "out/", ...(this.#format === "csv" && { duplicates: "append" }) },
      ...more,
    };
    return { document, defaultName: "job", baseFolder: "/", variables: {}, plannedAt: "2027-01-04T12:00:00Z" };
  }

  async run(source: object, more?: object): Promise<RunReport & { taken: string[] }> {
    const report = await this.rig.finish(await this.rig.service.start(this.request(source, more)));
    return { ...report, taken: await this.taken() };
  }

  /** The paths of the files that have arrived since the last call. */
  async taken(): Promise<string[]> {
    const arrived = await contentsOf(this.#to.store);
    await this.#to.store.remove(Object.keys(arrived));
    return Object.values(arrived)
      .flatMap((text) => parseCsv(text).slice(1).flat() as string[])
      .sort();
  }
}

export const took = (...taken: string[]) => ({ status: "succeeded", error: null, taken });
