import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { stringify } from "yaml";
import { FerrylineError } from "../../contracts/errors.ts";
import type { CatalogueOperations } from "../operations.ts";
import type { Host } from "../run-service.ts";
import { Catalogue } from "../../store/catalogue.ts";
import { found } from "./saving.ts";
import { readJob } from "./jobs.ts";

/** The time that a diff takes grows with the square of this. */
const MOST_CHANGED_LINES = 5000;

export async function diffJob(
  host: Host,
  { name, ...asked }: Parameters<CatalogueOperations["diff"]>[0],
): ReturnType<CatalogueOperations["diff"]> {
  const versions = Catalogue.of(host.engine.store).jobs.versionsOf(name);
  const to = asked.to ?? found("job", name, await versions.last()).version;
  const from = asked.from ?? to - 1;
  const textOf = async (version: number): Promise<string> => {
    const isNothing = version === 0 || (await versions.at(version - 1).get())?.digest === null;
    return isNothing ? "" : stringify((await readJob(host, { name, version })).document, { lineWidth: 0 });
  };
  const [before, after] = await Promise.all([textOf(from), textOf(to)]);
  if (before === after) return { from, to, diff: "" };
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const diff = createTwoFilesPatch(`version ${from}`, `version ${to}`, before, after, undefined, undefined, options);
  if (diff !== undefined) return { from, to, diff };
  const cause = `Versions ${from} and ${to} of ${name} differ in more than ${MOST_CHANGED_LINES} lines`;
  throw new FerrylineError("refused", `${cause}. Show each: ferryline job show NAME VERSION`);
}
