import { CREATION, hostAndPort, login, qualified, type Context, type Counterpart, type End } from "./end.ts";
import type { Settings } from "./settings.ts";

const SCHEMES = {
  MYSQL: "mysql",
  DDM: "mysql",
  POSTGRESQL: "postgres",
  DWS: "dws",
  ORACLE: "oracle",
  SQLSERVER: "sqlserver",
  "SAP HANA": "hana",
};

export const relational: Counterpart = {
  standIn: "postgres://host.invalid/database",
  link(settings, variable) {
    const scheme = settings.among("databaseType", SCHEMES);
    if (!scheme) return undefined;
    settings.pass("fetchSize", "commitSize", "usingNative", "isRds", "version");
    settings.among("databaseconfig", { SERVICENAME: true });
    const address = `${hostAndPort(settings)}/${encodeURIComponent(settings.text("database") ?? "")}`;
    // TLS stays required, whatever CDM did.
    settings.pass("useSSL");
    return login(scheme, address, settings, variable);
  },
  source,
  destination,
};

function source({ settings, isBatch }: Context): End {
  // NULL keys are always read.
  settings.pass("allowNullValueInPartitionColumn");
  const splitBy = settings.text("partitionColumn");
  const columns = settings.list("columnList");
  if (settings.flag("useSql")) {
    settings.pass("schemaName", "tableName", "whereClause");
    return { options: { query: settings.text("sql")?.replace(/;\s*$/, ""), splitBy }, columns };
  }
  settings.pass("sql");
  const schema = settings.text("schemaName");
  const where = settings.text("whereClause");
  if (isBatch) {
    settings.leave("tableName", "the job takes every table of the schema. Name the wanted ones in source.tables");
    return { options: { tables: [qualified(schema, "*")], where } };
  }
  const table = qualified(schema, settings.text("tableName"));
  const what = table?.includes("*") ? { shards: { tables: [table] } } : { table };
  return { options: { ...what, where, splitBy }, columns };
}

function destination({ settings, link, isBatch }: Context): End {
  // Rows are always staged, which keeps all that either choice promises.
  settings.pass("useStageTable");
  const schema = settings.text("schemaName");
  const where = settings.text("whereClause");
  const cleared = settings.among("beforeImportType", { none: "none", shouldClearTable: "all", whereClause: { where } });
  const clearsAll = settings.flag("shouldClearTable");
  if (clearsAll && cleared !== undefined && cleared !== "all")
    settings.leave("shouldClearTable", "beforeImportType says otherwise");
  const isUpsert = settings.among("importMode", { COPY: false, UPSERT: true, COPY_UPSERT: true });
  const options = {
    ...(isBatch ? { rename: schema && { schema } } : { table: qualified(schema, settings.text("tableName")) }),
    create: settings.among("tablePreparation", CREATION) ?? "never",
    clear: cleared ?? (clearsAll ? "all" : undefined),
    onConflict: isUpsert ? "update" : settings.among("onConflict", { EXCEPTION: undefined }),
    widenText: settings.flag("extendCharLength") ? 3 : undefined,
    keepNotNull: settings.among("useNullable", { true: undefined, false: false }),
    dws: link.options?.url.startsWith("dws:") ? storageOf(settings) : undefined,
  };
  settings.among("orientation", { ROW: true });
  return { options, columns: settings.list("columnList") };
}

/** DWS compresses only columns. */
function storageOf(settings: Settings): object | undefined {
  if (!settings.among("orientation", { COLUMN: true })) return undefined;
  return { storage: "column", compression: settings.flag("isCompress") ? undefined : "no" };
}
