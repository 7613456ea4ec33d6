import { promisify } from "node:util";
import hdb from "hdb";
import { describeLive } from "../conformance/live.ts";
import { livePlace, partsOf } from "../support/live-sql.ts";

describeLive("HANA", ["source"], async (url) => {
  const { host, port, user, password, path, tls, verifies } = partsOf(url);
  const client = hdb.createClient({
    host,
    port: port || 443,
    user,
    password,
    useTLS: tls,
    rejectUnauthorized: verifies,
  });
  const call = (target, method: string, ...values: unknown[]) => promisify(target[method].bind(target))(...values);
  await call(client, "connect");
  if (path) await call(client, "exec", `SET SCHEMA ${path}`);
  return livePlace(url, {
    async run(sql, values = []) {
      const statement = await call(client, "prepare", sql);
      const rows = await call(statement, "exec", values, { rowsAsArray: true });
      await call(statement, "drop");
      return Array.isArray(rows) ? rows : [];
    },
    close: () => client.end(),
    name: (name) => `"${name.replaceAll('"', '""')}"`,
    placeholder: () => "?",
    text: "NCLOB",
    tables: "SELECT TABLE_NAME FROM SYS.TABLES WHERE SCHEMA_NAME = CURRENT_SCHEMA",
    columns:
      "SELECT COLUMN_NAME FROM SYS.TABLE_COLUMNS WHERE SCHEMA_NAME = CURRENT_SCHEMA AND TABLE_NAME = ? ORDER BY POSITION",
    kills: `SELECT 'ALTER SYSTEM DISCONNECT SESSION ''' || CONNECTION_ID || '''' FROM SYS.M_CONNECTIONS
      WHERE USER_NAME = CURRENT_USER AND OWN = 'FALSE' AND CONNECTION_ID > 0`,
  });
});
