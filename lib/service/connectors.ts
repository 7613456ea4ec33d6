import type { Connector } from "../contracts/connector.ts";
import type { Link } from "../job/job.ts";

/** By URL scheme. Each loads on first use, so that a job pays only for its own drivers. */
const CONNECTORS: Record<string, () => Promise<{ connector: Connector }>> = {
  postgres: () => import("../connectors/postgres/connector.ts"),
  mysql: () => import("../connectors/mysql/connector.ts"),
  clickhouse: () => import("../connectors/clickhouse/connector.ts"),
  hive: () => import("../connectors/hive/connector.ts"),
  redis: () => import("../connectors/redis/connector.ts"),
  hbase: () => import("../connectors/hbase/connector.ts"),
  mongodb: () => import("../connectors/mongodb/connector.ts"),
  elasticsearch: () => import("../connectors/elasticsearch/connector.ts"),
  sqlserver: () => import("../connectors/sqlserver/connector.ts"),
  oracle: () => import("../connectors/oracle/connector.ts"),
  hana: () => import("../connectors/hana/connector.ts"),
  redshift: () => import("../connectors/redshift/connector.ts"),
  dli: () => import("../connectors/dli/connector.ts"),
  kafka: () => import("../connectors/kafka/connector.ts"),
  loghub: () => import("../connectors/loghub/connector.ts"),
  dws: () => import("../connectors/dws/connector.ts"),
  shentong: () => import("../connectors/shentong/connector.ts"),
  s3: () => import("../connectors/s3/connector.ts"),
  sftp: () => import("../connectors/sftp/connector.ts"),
  ftp: () => import("../connectors/ftp/connector.ts"),
  ftps: () => import("../connectors/ftp/connector.ts"),
  webhdfs: () => import("../connectors/webhdfs/connector.ts"),
  swebhdfs: () => import("../connectors/webhdfs/connector.ts"),
  http: () => import("../connectors/http/connector.ts"),
  https: () => import("../connectors/http/connector.ts"),
  file: () => import("../connectors/local/connector.ts"),
};

export async function connectorFor(link: Link): Promise<Connector> {
  const scheme = link.url.slice(0, link.url.indexOf(":"));
  return (await CONNECTORS[scheme]!()).connector;
}
