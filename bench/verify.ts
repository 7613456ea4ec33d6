import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RunReport } from "../lib/contracts/report.ts";
import type { Bed } from "./paths.ts";
import { ferryline, type Timing } from "./shell.ts";

/** A copy of the orders into PostgreSQL, and then its two checks, in this order. Each throws on a wrong answer. */
export type VerifySteps = [copy: Step, matching: Step, oneChanged: Step];
type Step = () => Promise<Timing>;

export const verifications = [
  { name: "verify, PostgreSQL to PostgreSQL", sourceOf: (bed: Bed) => bed.postgresSource },
  { name: "verify, MySQL to PostgreSQL", sourceOf: (bed: Bed) => bed.mariadbSource },
];

export async function verifySteps(
  { folder, postgresSource, postgresTarget }: Bed,
  sourceUrl: string,
): Promise<VerifySteps> {
  const job = { source: { link: sourceUrl, table: "orders" }, destination: { link: postgresTarget.url } };
  await writeFile(join(folder, "verified.json"), JSON.stringify(job));
  const [rows, id] = (await postgresSource.query("SELECT count(*), max(id) * 2 / 3 FROM orders"))[0]!;

  const verify = async (expected: string[]): Promise<Timing> => {
    const timing = await ferryline(["verify", "verified.json", "--json"], folder, expected.length > 0 ? 1 : 0);
    const table = (JSON.parse(timing.stdout) as RunReport).verification!.tables[0]!;
    const found = table.differences.map(({ key, columns }) => `${key?.id} ${columns?.map(({ name }) => name).join()}`);
    if (String(table.sourceRows) !== rows || found.join() !== expected.join())
      throw new Error(`verify gave ${timing.stdout}`);
    return timing;
  };
  return [
    async () => {
      await postgresTarget.query("DROP TABLE IF EXISTS orders; CHECKPOINT");
      return ferryline(["run", "verified.json"], folder);
    },
    () => verify([]),
    async () => {
      await postgresTarget.query(`UPDATE orders SET email = 'v' || substr(email, 2) WHERE id = ${id}`);
      return verify([`${id} email`]);
    },
  ];
}
