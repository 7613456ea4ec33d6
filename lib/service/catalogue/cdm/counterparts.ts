import type { Counterpart } from "./end.ts";
import { ftp, hdfs, http, obs, sftp } from "./files.ts";
import { relational } from "./relational.ts";
import { dli, elasticsearch, hbase, hive, kafka, mongodb, redis } from "./stores.ts";

const COUNTERPARTS = {
  "generic-jdbc": relational,
  obs,
  hdfs,
  ftp,
  sftp,
  http,
  mongodb,
  elasticsearch,
  redis,
  hbase,
  kafka,
  "dms-kafka": kafka,
  hive,
  dli,
};

export function counterpartOf(connector: string): Counterpart | undefined {
  return Object.entries(COUNTERPARTS).find(([name]) => `${name}-connector` === connector)?.[1];
}
