import type { Database } from "../../test/testbed/database.ts";

/** Its types are ones that every system has. Only `note` has NULLs, and characters that need escaping. */
export function salesTable(rows: number): string {
  return String.raw`CREATE TABLE sales AS SELECT g::bigint AS id, hashint4(g) & 1048575 AS customer_id,
      (ARRAY['new', 'paid', 'shipped', 'returned'])[1 + g % 4] AS status,
      ((hashint4(g + 1) & 16777215) / 100.0)::numeric(12,2) AS amount,
      timestamp '2020-01-01' + g * interval '37 s' AS created_at,
      'user' || (hashint4(g) & 1048575) || '@example.com' AS email, md5(g::text) AS token,
      CASE WHEN g % 5 = 0 THEN NULL WHEN g % 7 = 0 THEN E'said "hi", then\n\\ é 漢字 ' || g
        ELSE 'note ' || md5((g + 1)::text) || ' for sale ' || g END AS note
    FROM generate_series(1, ${rows}) AS g;
    ALTER TABLE sales ADD PRIMARY KEY (id)`;
}

export async function salesFingerprint(database: Database): Promise<string> {
  const row = `ROW(id::bigint, customer_id::int, status::text, amount::numeric(12,2), created_at::timestamp,
    email::text, token::text, note::text)`;
  return String(await database.query(`SELECT count(*), sum(hashtextextended(${row}::text, 0)) FROM sales`));
}
