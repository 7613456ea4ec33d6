import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ensureEnvironment, environmentBin } from "../../test/testbed/environments.ts";
import { startRedis } from "../../test/testbed/servers/redis.ts";
import { shell } from "../shell.ts";
import { FIELDS, keyedBed } from "./keyed.ts";
import type { BenchSystem } from "./system.ts";

const TOTALS = `local keys, bytes = redis.call('KEYS', '*'), 0
  for _, key in ipairs(keys) do for _, value in ipairs(redis.call('HVALS', key)) do bytes = bytes + #value end end
  return #keys .. ',' .. bytes`;

export const redis: BenchSystem = {
  name: "Redis",
  rows: 800_000,
  async start(bed) {
    const { folder, source, target, backInPostgres } = bed;
    const { rows, expected, exporting, importing } = await keyedBed(bed);
    const commands = rows.map((row) => {
      const words = [
        "HSET",
        `sales:${row[0]}`,
        ...row.flatMap((value, at) => (value === null ? [] : [FIELDS[at]!, value])),
      ];
      return `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join("")}`;
    });
    await writeFile(join(folder, "sales.resp"), commands.join(""));

    await ensureEnvironment("redis");
    const { address, stop } = await startRedis();
    const link = `redis://:${address.password}@127.0.0.1:${address.port}`;
    const cli = `${join(environmentBin("redis"), "redis-cli")} -p ${address.port} -a ${address.password} --no-auth-warning`;
    // In one go, redis-cli takes quadratic time over replies as long as these.
    const fetchAll = `split -l 2000 --filter '${cli} --pipe' | awk '/^errors: 0,/ { n += $4 } END { exit n != ${rows.length} }'`;
    return {
      into: async () => ({
        job: { source: { link: source.url, table: "sales" }, destination: { link } },
        floorName: "redis-cli --pipe, beside psql",
        floor: () => exporting(() => shell(`${cli} --pipe < sales.resp`, folder)),
        reset: () => shell(`${cli} FLUSHALL`, folder),
        fingerprint: async () => (await shell(`${cli} EVAL "${TOTALS}" 0`, folder)).stdout.trim(),
        expected,
      }),
      from: async () => ({
        ...backInPostgres,
        job: { source: { link, table: "sales", redis: { key: ["id"] } }, destination: { link: target.url } },
        floorName: "redis-cli --scan and --pipe, beside psql",
        floor: () =>
          importing(() =>
            shell(`${cli} --scan --count 2000 --pattern 'sales:*' | sed 's/^/HGETALL /' | ${fetchAll}`, folder),
          ),
      }),
      stop,
    };
  },
};
