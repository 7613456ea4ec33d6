import type { Job, Link, SecretReference } from "./job.ts";

/** Every link that a job uses, each once, with the source's first. */
export function linksOf({ source, destination, lookups, dirty }: Job): Link[] {
  const users = [
    source,
    destination,
    ...Object.values(lookups).map((lookup) => lookup.source),
    dirty.copy,
    source.list,
    source.stage,
    destination.stage,
  ];
  return distinct([...users.flatMap((user) => user?.link ?? []), ...(source.shards?.links ?? [])]);
}

/** The keys of a job's hashes and encryption, each once. Passwords are with their links. */
export function secretsOf({ source, destination, mapping, perTable = [] }: Job): SecretReference[] {
  const fields = [...mapping.fields, ...perTable.flatMap((options) => options.mapping?.fields ?? [])];
  const converters = fields.flatMap((field) => field.convert);
  const hashes = converters.filter((converter) => converter.kind === "hash");
  return distinct([...hashes, source.decrypt, destination.encrypt].flatMap((user) => user?.key ?? []));
}

function distinct<T>(values: T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}
