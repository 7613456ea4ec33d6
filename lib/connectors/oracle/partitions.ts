import { FerrylineError } from "../../contracts/errors.ts";
import type { Relation, Session } from "../sql/dialect.ts";
import { nameList, qualified } from "../sql/names.ts";
import { spellings } from "../sql/plain/relations.ts";
import { syntax } from "./syntax.ts";

const KEY = "source.oracle.partitions";

/** What to select from for these partitions and subpartitions. Each row is in it once, however they overlap. */
export async function partitionsOf(session: Session, relation: Relation, wanted: string[]): Promise<string> {
  const about = `table_owner = ${syntax.text(relation.schema)} AND table_name = ${syntax.text(relation.name)}`;
  const all = await session.query(
    `SELECT partition_name, NULL FROM all_tab_partitions WHERE ${about}
     UNION ALL SELECT subpartition_name, partition_name FROM all_tab_subpartitions WHERE ${about}`,
  );
  const parents = new Map(all.map(([name, parent]) => [name!, parent]));
  const chosen = new Set(
    wanted.map((given) => {
      const name = spellings(given).find((each) => parents.has(each));
      if (name !== undefined) return name;
      const problem = `${KEY} names ${given}, which is no partition or subpartition of ${relation.name}.`;
      throw new FerrylineError("refused", `${problem} See ALL_TAB_PARTITIONS and ALL_TAB_SUBPARTITIONS.`);
    }),
  );
  const columns = nameList(
    syntax,
    relation.columns.map(({ name }) => name),
  );
  const parts = [...chosen].flatMap((name) => {
    const parent = parents.get(name);
    if (parent && chosen.has(parent)) return [];
    return `SELECT ${columns} FROM ${qualified(syntax, relation)} ${parent ? "SUB" : ""}PARTITION (${syntax.name(name)})`;
  });
  return `(${parts.join(" UNION ALL ")}) ${syntax.name(relation.name)}`;
}
