// Loads into a table that exists, beside the same staging and merge done by hand.
import { postgresFingerprint, type Path } from "./paths.ts";
import { psql } from "./shell.ts";

/** At most 1.3 times as long. */
const MUST_REACH = 0.77;

function intoExisting(flag: "append" | "upsert"): Path {
  return {
    name: `Existing table, ${flag}`,
    peerName: "psql, staged by hand",
    mustReach: MUST_REACH,
    async set({ postgresSource: source, postgresTarget: target }, { name }) {
      const columns = (await source.query(
        `SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
         WHERE attrelid = '${name}'::regclass AND attnum > 0 ORDER BY attnum`,
      )) as [string, string][];
      const [count] = (await source.query(`SELECT count(*) FROM ${name}`))[0]!;
      const declarations = columns.map((column) => column.join(" ")).join();
      const changes = columns.flatMap(([column]) => (column === "id" ? [] : `${column} = excluded.${column}`));
      const merge = flag === "upsert" ? `ON CONFLICT (id) DO UPDATE SET ${changes.join()}` : "";
      // An upsert finds every second key taken, by a row that differs.
      const taken = flag === "upsert" ? count : 0;
      return {
        copy: [source.url, target.url, "--table", name, `--${flag}`],
        peer: `${psql(source)} -c "COPY ${name} TO STDOUT (FORMAT binary)" | ${psql(target)} \
          -c "CREATE UNLOGGED TABLE staged (LIKE ${name})" -c "COPY staged FROM STDIN (FORMAT binary)" \
          -c "INSERT INTO ${name} SELECT * FROM staged ${merge}" -c "DROP TABLE staged"`,
        reset: () =>
          target.query(
            `DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${declarations}, PRIMARY KEY (id));
             INSERT INTO ${name} (id) SELECT generate_series(1, ${taken}, 2); ANALYZE ${name}; CHECKPOINT`,
          ),
        fingerprint: () => postgresFingerprint(target, name),
        expected: await postgresFingerprint(source, name),
      };
    },
  };
}

export const merges: Path[] = [intoExisting("append"), intoExisting("upsert")];
