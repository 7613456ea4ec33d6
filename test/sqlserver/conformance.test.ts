import tedious from "tedious";
import { describeLive } from "../conformance/live.ts";
import { livePlace, partsOf } from "../support/live-sql.ts";

describeLive("SQLSERVER", ["source", "destination"], async (url) => {
  const { host, port, user, password, path, tls, verifies } = partsOf(url);
  const options = { port: port || 1433, database: path, encrypt: tls, trustServerCertificate: !verifies };
  const client = new tedious.Connection({
    server: host,
    authentication: { type: "default", options: { userName: user, password } },
    options: { ...options, rowCollectionOnRequestCompletion: true },
  });
  await new Promise<void>((resolve, reject) => client.connect((error) => (error ? reject(error) : resolve())));
  return livePlace(url, {
    run: (sql, values = []) =>
      new Promise((resolve, reject) => {
        const request = new tedious.Request(sql, (error, _, rows) =>
          error
            ? reject(error)
            : resolve(rows.map((row) => row.map(({ value }) => (value === null ? null : String(value))))),
        );
        values.forEach((value, place) => request.addParameter(`p${place + 1}`, tedious.TYPES.NVarChar, value));
        client.execSql(request);
      }),
    close: () => client.close(),
    name: (name) => `[${name.replaceAll("]", "]]")}]`,
    placeholder: (place) => `@p${place}`,
    text: "nvarchar(max)",
    tables: "SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID()",
    columns: "SELECT name FROM sys.columns WHERE object_id = OBJECT_ID(QUOTENAME(@p1)) ORDER BY column_id",
    kills:
      "SELECT concat('KILL ', session_id) FROM sys.dm_exec_sessions WHERE program_name = 'ferryline' AND database_id = DB_ID()",
  });
});
