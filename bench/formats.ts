import type { Feature, Variant } from "./features.ts";
import { postgresFingerprint, type Bed } from "./paths.ts";
import { ferryline } from "./shell.ts";

/** Each is exported from the orders table by its name, and loaded into a new table beside plain CSV. */
const FORMATS = [
  { name: "gzipped CSV", file: "orders.csv.gz" },
  { name: "Parquet", file: "orders.parquet" },
  { name: "ORC", file: "orders.orc" },
  { name: "JSON Lines", file: "orders.jsonl" },
];

/** The same whatever types a format gives its columns. */
const ROWS = `(SELECT id::bigint, customer_id::bigint, status::text, amount::numeric(12,2), quantity::bigint,
  score::float8, created_at::timestamp, due::date, email::text, token::text, note::text FROM orders)`;

async function loadOf({ folder, postgresSource, postgresTarget }: Bed, file: string): Promise<Variant> {
  await ferryline(["copy", postgresSource.url, file, "--table", "orders", "--replace"], folder);
  return {
    args: ["copy", file, postgresTarget.url],
    reset: () => postgresTarget.query("DROP TABLE IF EXISTS orders; CHECKPOINT"),
    fingerprint: () => postgresFingerprint(postgresTarget, ROWS),
    expected: await postgresFingerprint(postgresSource, ROWS),
  };
}

export const formats: Feature[] = FORMATS.map(({ name, file }) => ({
  name: `Format: ${name}, against plain CSV`,
  atMost: 2.5,
  set: async (bed) => [await loadOf(bed, "orders.csv"), await loadOf(bed, file)],
}));
