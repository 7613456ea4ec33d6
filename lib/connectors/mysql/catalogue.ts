import type { Relation, RelationColumn, Session, TableName, TextRow } from "../sql/dialect.ts";
import { byFirst } from "../sql/grouping.ts";
import type { MysqlSession } from "./session.ts";
import { syntax } from "./syntax.ts";
import { columnOf } from "./types.ts";

export async function readRelations(session: MysqlSession, wanted: TableName[]): Promise<(Relation | undefined)[]> {
  const relations: (Relation | undefined)[] = wanted.map(() => undefined);
  for (const schema of new Set(wanted.map((table) => table.schema))) {
    const names = wanted.flatMap((table) => (table.schema === schema ? [table.name] : []));
    const found = await readSchema(session, schema, names);
    const folded = new Set([...found.keys()].map((name) => name.toLowerCase()));
    for (const [place, table] of wanted.entries()) {
      if (table.schema !== schema) continue;
      relations[place] = names.length === 1 ? [...found.values()][0] : found.get(table.name);
      // Only a look-up of one name compares as the server does, which may or may not ignore case.
      if (!relations[place] && folded.has(table.name.toLowerCase()))
        [relations[place]] = await readRelations(session, [table]);
    }
  }
  return relations;
}

async function readSchema(session: MysqlSession, schema: string, names: string[]): Promise<Map<string, Relation>> {
  const list = names.map((name) => syntax.text(name)).join(", ");
  const about = `= ${syntax.text(schema)} AND table_name ${names.length === 1 ? `= ${list}` : `IN (${list})`}`;
  const tables = await session.query(
    `SELECT table_schema, table_name, table_type, engine, table_rows, data_length, transactions
     FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine) WHERE table_schema ${about}`,
  );
  if (tables.length === 0) return new Map();
  const columns = await session.query(
    `SELECT table_name, column_name, CONVERT(column_type USING utf8mb4), is_nullable, collation_name, extra, column_default IS NOT NULL
     FROM information_schema.columns WHERE table_schema ${about} ORDER BY ordinal_position`,
  );
  const keys = await session.query(
    `SELECT table_name, index_name, column_name, sub_part IS NULL AND nullable <> 'YES' AND index_type = 'BTREE'
     FROM information_schema.statistics WHERE table_schema ${about} AND non_unique = 0
     ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`,
  );
  const mayHaveJson = session.connection.isMariadb && columns.some((column) => column[2] === "longtext");
  const checks = mayHaveJson
    ? await session.query(
        `SELECT table_name, check_clause FROM information_schema.check_constraints WHERE constraint_schema ${about}`,
      )
    : [];
  const parts = [columns, keys, checks].map(byFirst);
  return new Map(
    tables.map((table) => [
      table[1]!,
      relationOf(
        session.connection.identity,
        table,
        parts.map((part) => part.get(table[1]!) ?? []),
      ),
    ]),
  );
}

function relationOf(server: string, table: TextRow, [columnRows, keyRows, checkRows]: TextRow[][]): Relation {
  const [schema, name, type, engine, rows, bytes, transactions] = table as [string, string, ...(string | null)[]];
  const checks = new Set(checkRows!.flat());
  const columns = columnRows!.map(([column, declaration, nullable, collation, extra, hasDefault]): RelationColumn => {
    // MariaDB's JSON is long text with a check. It also adds comments, such as one for compressed columns.
    const isJson = declaration === "longtext" && checks.has(`json_valid(${syntax.name(column!)})`);
    const declared = isJson ? "json" : declaration!.replace(/ \/\*.*\*\/$/, "");
    const counts = /auto_increment/i.test(extra ?? "");
    return {
      ...columnOf(column!, declared, nullable === "YES", collation ?? undefined),
      generated: /(VIRTUAL|STORED) GENERATED/i.test(extra ?? ""),
      hasDefault: hasDefault === "1" || counts,
      counts,
    };
  });

  const indexes = new Map<string, { columns: string[]; usable: boolean }>();
  for (const [index, column, usable] of keyRows!) {
    const entry = indexes.get(index!) ?? { columns: [], usable: true };
    const known = columns.some((each) => each.name === column);
    indexes.set(index!, {
      columns: known ? [...entry.columns, column!] : entry.columns,
      usable: entry.usable && known && usable === "1",
    });
  }

  const isView = type === "VIEW";
  const cannotRollBack = `uses the ${engine} engine, which cannot undo a failed load. Convert it: ALTER TABLE ${syntax.name(name)} ENGINE = InnoDB`;
  return {
    schema,
    name,
    address: `${server}:${JSON.stringify([schema, name])}`,
    columns,
    key: indexes.get("PRIMARY")?.columns ?? [],
    splitKey: [...indexes.values()].find(({ usable }) => usable)?.columns ?? [],
    // Statistics lag behind a load.
    size: isView ? undefined : { rows: Number(rows), bytes: Number(bytes), exact: false },
    unwritable: isView ? "is a view. Load a table." : transactions === "YES" ? undefined : cannotRollBack,
  };
}

export async function readTables(session: Session, schema: string, condition = "1 = 1"): Promise<TableName[]> {
  const rows = await session.query(
    `SELECT table_name FROM information_schema.tables
     WHERE table_schema = ${syntax.text(schema)} AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND ${condition} ORDER BY 1`,
  );
  return rows.map(([name]) => ({ schema, name: name! }));
}
