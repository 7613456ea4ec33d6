import type { Expander } from "./expander.ts";
import { rowFormatOf } from "./format.ts";
import type { Lookup } from "./job.ts";
import { isFileLink } from "./link.ts";
import { invalid } from "./mistakes.ts";
import type { ResolvedLink } from "./resolve-link.ts";
import { resolveSource } from "./resolve-sides.ts";
import type { ParsedJob } from "./schema.ts";

/** `sides` are the links of the job's source and destination, the only ones whose typed passwords a run is given. */
export async function resolveLookup(
  key: string,
  lookup: ParsedJob["lookups"][string],
  resolved: ResolvedLink,
  sides: ResolvedLink[],
  expand: Expander,
): Promise<Lookup> {
  const { link, typedPassword } = resolved;
  const isOwn = sides.some((side) => side.link.url === link.url && side.typedPassword === typedPassword);
  if (typedPassword !== undefined && !isOwn) {
    throw invalid(
      `${key}.link`,
      "has its password written out, which only the source's or destination's own link may. Use ${env:NAME} or secret.",
    );
  }
  const source = await resolveSource(key, { ...lookup, consistency: "none" }, resolved, expand);
  if (isFileLink(link)) source.format = rowFormatOf(key, source);
  return { source, key: lookup.key, value: lookup.value };
}
