import { clickhouse } from "./clickhouse.ts";
import { elasticsearch } from "./elasticsearch.ts";
import { mongodb } from "./mongodb.ts";
import { kafka } from "./kafka.ts";
import { hive } from "./hive.ts";
import { hbase } from "./hbase.ts";
import { redis } from "./redis.ts";
import type { BenchSystem } from "./system.ts";

export const systems: BenchSystem[] = [hive, clickhouse, kafka, mongodb, elasticsearch, redis, hbase];
