import { execFile } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { testbedFolder } from "./paths.ts";

const packageLists = {
  // PostgreSQL 18 and MySQL 8.4 need different versions of lz4 and ICU, so they cannot share an environment.
  postgres: ["postgresql=18"],
  // The nearest to the version from which DWS descends.
  postgres9: ["postgresql=9.5"],
  servers: ["mysql-server=8.4", "mysql-client=8.4", "minio-server"],
  // The reference reader and writer of Parquet and ORC.
  arrow: ["python=3.12", "pyarrow"],
  // pyftpdlib needs a module that Python 3.12 no longer has.
  transfer: ["openssh", "nss_wrapper", "python=3.11", "asyncssh", "pyftpdlib", "pyopenssl"],
  // An independent parser, for the SQL of systems whose servers the tests cannot have.
  sqlglot: ["python=3.12", "sqlglot=28.10"],
  rclone: ["rclone"],
  connectorx: ["connectorx", "pyarrow"],
  hadoop: ["trino-server=434", "--no-deps"],
  java: ["openjdk=8"],
  // The ZooKeeper client in that jar is built for it, and HBase needs that.
  java17: ["openjdk=17"],
  mongodb: ["mongodb=8", "mongo-tools"],
  opensearch: ["opensearch=3.5", "openjdk=21"],
  // Its mock cluster stands in for brokers, and its client fills them.
  kafka: ["python=3.12", "python-confluent-kafka=2.14"],
  redis: ["redis-server"],
  // Its Thrift server stands in for HiveServer2.
  spark: ["pyspark=4.1", "openjdk=21"],
  aws: [
    "python=3.12",
    "moto=5.1.22",
    "antlr-python-runtime=4.13.2",
    "jsonpath-ng",
    "graphql-core",
    "cfn-lint",
    "nodejs=24",
  ],
};

export type EnvironmentName = keyof typeof packageLists;

/** HDFS is a download of about a gigabyte, so only `npm run test:all` has it. */
export const runsAll = Boolean(process.env.FERRYLINE_TEST_ALL);

export function environmentBin(name: EnvironmentName): string {
  return join(testbedFolder, name, "bin");
}

/** rclone and ConnectorX are only benchmarks' peers. */
const leftOut = ["rclone", "connectorx", ...(runsAll ? [] : ["hadoop", "java", "java17", "opensearch", "spark"])];
const neededByTests = (Object.keys(packageLists) as EnvironmentName[]).filter((name) => !leftOut.includes(name));

/** One at a time, because micromamba locks its package cache. */
export async function ensureEnvironments(names = neededByTests): Promise<void> {
  for (const name of names) await ensureEnvironment(name);
}

export async function ensureEnvironment(name: EnvironmentName, prefix = join(testbedFolder, name)): Promise<void> {
  // The prefix counts because conda writes it into the programs: a moved checkout needs a new install.
  const wanted = JSON.stringify({ prefix, packages: packageLists[name] });
  const stamp = join(prefix, "installed.json");
  if ((await readFile(stamp, "utf8").catch(() => undefined)) === wanted) return;

  await micromamba(["--version"]);
  console.error(`Installing ${packageLists[name].join(" ")} from conda-forge into ${prefix}`);
  await rm(stamp, { force: true });
  await rm(prefix, { recursive: true, force: true });
  await micromamba(["create", "-yq", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packageLists[name]]);
  // Written last, so that an install that was cut short is done again.
  await writeFile(stamp, wanted);
}

async function micromamba(args: string[]): Promise<void> {
  try {
    await promisify(execFile)("micromamba", args, { maxBuffer: Infinity });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new Error(
      "The tests install their servers with micromamba, which is not on the PATH. Install it " +
        "(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and try again.",
      { cause: error },
    );
  }
}
