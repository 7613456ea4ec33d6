import { setTimeout as sleep } from "node:timers/promises";
import oracledb from "oracledb";
import { AWKWARD, AWKWARD_NAME } from "../conformance/awkward.ts";
import { describeLive } from "../conformance/live.ts";
import { livePlace, partsOf } from "../support/live-sql.ts";

/** For a few seconds after it is made, a table cannot be read as of a system change number. */
const SETTLING_MILLISECONDS = 6000;
const unquoted = (name: string) => name.replaceAll('"', "");

describeLive("ORACLE", ["source", "destination"], async (url) => {
  const { host, port, user, password, path, tls } = partsOf(url);
  const client = await oracledb.getConnection({
    user,
    password,
    connectString: `${tls ? "tcps" : "tcp"}://${host}:${port || 1521}/${path}`,
  });
  const textOf = async (value) =>
    value === null ? null : value instanceof oracledb.Lob ? ((await value.getData()) ?? "") : String(value);
  return livePlace(url, {
    async run(sql, values = []) {
      // Only a LOB can be bound as empty.
      const binds = await Promise.all(values.map((value) => (value === "" ? client.createLob(oracledb.CLOB) : value)));
      const { rows = [] } = await client.execute(sql, binds, { autoCommit: true });
      return Promise.all(rows.map((row) => Promise.all(row.map(textOf))));
    },
    close: () => client.close(),
    name: (name) => `"${name}"`,
    placeholder: (place) => `:${place}`,
    text: "CLOB",
    tables: "SELECT table_name FROM user_tables",
    columns: "SELECT column_name FROM user_tab_columns WHERE table_name = :1 ORDER BY column_id",
    kills: `SELECT 'ALTER SYSTEM KILL SESSION ''' || sid || ',' || serial# || ''' IMMEDIATE' FROM v$session
      WHERE username = USER AND sid <> SYS_CONTEXT('USERENV', 'SID')`,
    async analyse(table) {
      await client.execute(`BEGIN DBMS_STATS.GATHER_TABLE_STATS(USER, :1); END;`, [`"${table}"`]);
      await sleep(SETTLING_MILLISECONDS);
    },
    awkward: { name: unquoted(AWKWARD_NAME), columns: AWKWARD.columns.map(unquoted) },
  });
});
