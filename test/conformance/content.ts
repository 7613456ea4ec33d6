import { expect } from "vitest";
import { sorted } from "../support/databases.ts";
import type { Content, Place } from "../support/places.ts";

/** With its rows sorted, and for a place with no schema, its columns in the wanted order. */
export function arranged({ schemaless }: Place, { columns, rows }: Content, wanted: string[]): Content {
  if (!schemaless) return { columns, rows: sorted(rows) };
  const names = [...wanted, ...columns.filter((name) => !wanted.includes(name))];
  return { columns: names, rows: sorted(rows.map((row) => names.map((name) => row[columns.indexOf(name)] ?? null))) };
}

export async function expectContent(place: Place, name: string, wanted: Content): Promise<void> {
  const found = (await place.get(name)) ?? (place.schemaless && { columns: [], rows: [] });
  expect(found && arranged(place, found, wanted.columns)).toEqual({ ...wanted, rows: sorted(wanted.rows) });
}
