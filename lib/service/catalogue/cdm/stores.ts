// CDM's connectors for systems that are neither relational nor files.
import { parse } from "yaml";
import type { LinkOptions } from "../../../job/link-schema.ts";
import { CREATION, login, qualified, type Counterpart } from "./end.ts";
import type { Settings } from "./settings.ts";

/** A link names one server. */
function firstServer(settings: Settings, key: string): string {
  const servers = settings.text(key)?.split(/[;,]/).filter(Boolean) ?? [];
  if (servers.length > 1) settings.leave(key, "the link has only its first server");
  return servers[0]?.trim() ?? "";
}

/** What a job's own `database` means where the link has it. */
function inLinksDatabase(settings: Settings, { options }: { options?: LinkOptions }): void {
  if (!options?.url.endsWith(`/${settings.text("database") ?? ""}`))
    settings.leave("database", "it must be the link's database");
}

export const mongodb: Counterpart = {
  standIn: "mongodb://host.invalid/database",
  link: (settings, variable) =>
    login("mongodb", `${firstServer(settings, "serverList")}/${settings.text("database") ?? ""}`, settings, variable),
  source({ settings, link }) {
    inLinksDatabase(settings, link);
    if (settings.flag("isBatchMigration")) return { options: { tables: ["*"], mongodb: filterOf(settings) } };
    return {
      options: { table: settings.text("collectionName"), mongodb: filterOf(settings) },
      columns: settings.list("columnList"),
    };
  },
  destination({ settings, link }) {
    inLinksDatabase(settings, link);
    const table = settings.flag("isBatchMigration") ? undefined : settings.text("collectionName");
    return { options: { table }, columns: settings.list("columnList") };
  },
};

/** Without calls such as `ISODate(…)` or regular expressions, the shell's syntax is YAML's. */
function filterOf(settings: Settings): object | undefined {
  const text = settings.text("filters");
  if (text === undefined) return undefined;
  try {
    const spaced = text.replace(/("(?:[^"\\]|\\.)*"|'[^']*')|:|[(/]/g, (found, quoted?: string) => {
      if (!quoted && found !== ":") throw new Error("It is more than data.");
      return quoted ?? ": ";
    });
    const [filter, projection] = parse(`[${spaced}]`, { logLevel: "error" }) as object[];
    return { filter, projection };
  } catch {
    return void settings.leave(
      "filters",
      "write it as Extended JSON in source.mongodb.filter, or every document is read",
    );
  }
}

const names = (settings: Settings): string[] | undefined =>
  settings.list("columnList")?.map((each) => each.split(":")[0]!);

export const elasticsearch: Counterpart = {
  standIn: "elasticsearch://host.invalid",
  link(settings, variable) {
    settings.pass("safemode", "linkType");
    return login("elasticsearch", firstServer(settings, "host"), settings, variable);
  },
  source({ settings }) {
    const elasticsearch = {
      query: settings.text("queryString"),
      flatten: settings.flag("splitNestedField") || undefined,
    };
    return { options: { table: settings.text("index"), elasticsearch }, columns: names(settings) };
  },
  destination({ settings }) {
    const every = settings.among("createIndexStrategy", {
      EveryHour: "hour",
      EveryDay: "day",
      EveryWeek: "week",
      EveryMonth: "month",
    });
    const options = {
      table: settings.text("index"),
      key: settings.text("primaryKey"),
      clear: settings.flag("shouldClearType") ? "all" : undefined,
      elasticsearch: { pipeline: settings.text("pipeLine"), dated: every && { every } },
    };
    return { options, columns: names(settings) };
  },
};

function redisLayout(settings: Settings): object {
  const type = settings.among("valueStoreType", { STRING: "string", HASH: "hash" });
  const valueSeparator = settings.text("valueSeparator");
  return {
    type,
    keySeparator: settings.text("keySeparator"),
    valueSeparator: type === "string" ? valueSeparator : undefined,
  };
}

export const redis: Counterpart = {
  standIn: "redis://host.invalid",
  link(settings, variable) {
    settings.among("deploymentMode", { single: true });
    return login(
      "redis",
      `${firstServer(settings, "serverlist")}/${settings.text("dbIndex") ?? 0}`,
      settings,
      variable,
    );
  },
  source({ settings }) {
    if (settings.flag("isBatchMigration")) return { options: { tables: ["*"] } };
    const columns = settings.list("columnList")?.map((name) => name.replace(/^\d+$/, "column_$&"));
    return { options: { table: settings.text("keyPrefix"), redis: { ...redisLayout(settings), columns } }, columns };
  },
  destination({ settings }) {
    settings.leave("shouldClearDatabase", "clear: all removes only the keys of the job's prefix");
    const options = {
      table: settings.text("keyPrefix"),
      key: settings.list("primaryKeyList"),
      onConflict: "replace",
      redis: redisLayout(settings),
    };
    return { options, columns: settings.list("columnList") };
  },
};

export const hbase: Counterpart = {
  standIn: "hbase://host.invalid",
  link(settings) {
    const uri = firstServer(settings, "uri");
    return uri ? { url: `hbase://${uri}` } : undefined;
  },
  source({ settings }) {
    const families = settings.list("columnFamilies")?.filter((name) => name !== "rowkey");
    const columns = settings.list("columns")?.map((name) => (name === "rowkey:rowkey" ? "rowkey" : name));
    const cells = columns?.filter((name) => name !== "rowkey");
    const hbase = {
      families: cells ? undefined : families,
      columns: cells,
      from: settings.text("startTime"),
      to: settings.text("endTime"),
    };
    return { options: { table: settings.text("table"), hbase }, columns };
  },
  destination({ settings }) {
    settings.pass("storageType", "writeToWAL");
    const hbase = {
      keySeparator: settings.text("delimiter") ?? " ",
      keyFields: settings.flag("isRowkeyRedundancy"),
      compression: settings.among("algorithm", { SNAPPY: "snappy", GZ: "gz" }),
    };
    const clear = settings.flag("isOverride") ? "all" : undefined;
    const options = {
      table: settings.text("table"),
      key: settings.list("rowKeyColumn"),
      onConflict: "update",
      clear,
      hbase,
    };
    return { options, columns: settings.list("columns") };
  },
};

export const kafka: Counterpart = {
  standIn: "kafka://host.invalid",
  link: (settings, variable) => login("kafka", firstServer(settings, "brokerList"), settings, variable),
  source({ settings }) {
    settings.pass("maxPollRecords", "maxPollInterval");
    settings.among("kafkaConsumerStrategy", { EARLIEST: true });
    settings.leave("isPermanency", "a run ends at the newest message. Give the job a schedule");
    const topics = settings.list("topicsList", ",") ?? [];
    const format = settings.among("dataFormat", { JSON: "json", BINARY: "binary" });
    return { options: { ...(topics.length === 1 ? { table: topics[0] } : { tables: topics }), format } };
  },
};

const warehouse: Pick<Counterpart, "source" | "destination"> = {
  source({ settings }) {
    settings.pass("hive");
    return {
      options: { table: qualified(settings.text("database"), settings.text("table")) },
      columns: settings.list("columnList"),
    };
  },
  destination({ settings, notes }) {
    settings.pass("hive");
    notes.push("Rows reach a warehouse as files. Set destination.stage to a folder that it can read.");
    const options = {
      table: qualified(settings.text("database"), settings.text("table")),
      create: settings.among("tablePreparation", CREATION) ?? "never",
      clear: settings.flag("shouldClearTable") ? "all" : undefined,
      stage: "s3://staging.invalid/",
    };
    return { options, columns: settings.list("columnList") };
  },
};

export const hive: Counterpart = {
  ...warehouse,
  standIn: "hive://host.invalid",
  link(settings, variable) {
    settings.leave("port", "the link has HiveServer2's usual port");
    return settings.text("host") ? login("hive", settings.text("host")!, settings, variable) : undefined;
  },
};

export const dli: Counterpart = {
  destination: warehouse.destination,
  standIn: { url: "dli://host.invalid/database", dli: { project: "project", queue: "queue" } } as LinkOptions,
};
