import type { Expander } from "./expander.ts";
import type { Converter, SecretReference } from "./job.ts";
import { environmentReference } from "./link.ts";
import { maskSchema, type ParsedConverter } from "./mapping-schema.ts";
import { invalid } from "./mistakes.ts";

export async function resolveConverter(key: string, written: ParsedConverter, expand: Expander): Promise<Converter> {
  if (written === "mask") return { kind: "mask", ...maskSchema.parse({}) };
  if (typeof written === "string") return { kind: written };

  const { mask, replace, hash, expression } = written;
  if ([mask, replace, hash, expression].filter(Boolean).length !== 1) {
    throw invalid(key, "must be exactly one converter. Give each its own place in the list, in the order they apply.");
  }
  if (mask) return { kind: "mask", ...mask };
  if (replace) return { kind: "replace", ...replace };
  if (hash) return { kind: "hash", key: keyReference(`${key}.hash`, hash), length: hash.length };
  return { kind: "expression", template: await expand.sql(`${key}.expression`, expression!) };
}

export function keyReference(key: string, written: { key?: string; secret?: string }): SecretReference {
  const fix = 'Write key: "${env:NAME}", or secret: NAME.';
  if ((written.key === undefined) === (written.secret === undefined)) throw invalid(key, `needs one key. ${fix}`);
  if (written.secret !== undefined) return { secret: written.secret };
  const reference = environmentReference(written.key!);
  if (!reference) throw invalid(`${key}.key`, `cannot be written out, since it would be stored with the run. ${fix}`);
  return reference;
}
