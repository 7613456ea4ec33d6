import { expect, it } from "vitest";
import { submittedJob } from "../../lib/service/catalogue/jobs.ts";
import { close } from "../../lib/service/starting.ts";
import { serviceOf } from "../../lib/service/service.ts";
import { startOnArrival } from "../../lib/service/triggers/markers.ts";
import { UnattendedRig } from "./unattended.ts";

/** Jobs a, b and c, each started by the success marker of the one before it, and a by c's. Nothing is moved. */
async function circle() {
  const { host } = new UnattendedRig();
  const jobs = await Promise.all(
    ["ab", "bc", "ca"].map(async ([name, next]) => {
      const source = { link: `s3://landing/${name}/`, startMarker: { name: "ok", trigger: true } };
      const document = { source, destination: { link: `s3://landing/${next}/`, successMarker: "ok" } };
      await serviceOf(host).saveJob({ name: name!, document });
      return (await submittedJob(host, name!))!;
    }),
  );
  let write = 0;
  const arrive = async (key: string, time = new Date()) =>
    (await startOnArrival(host, jobs, { bucket: "landing", key, write: String(write++), time }))[0]!;
  return { host, arrive };
}

it("a circle of jobs goes round once, and again for a marker that someone else writes later", async () => {
  const { host, arrive } = await circle();
  let last;
  for (const job of ["a", "b", "c"]) expect((last = await arrive(`${job}/ok`))).toMatchObject({ job, slot: 1 });

  expect(await arrive("a/ok")).toEqual({ job: "a", ignored: expect.stringContaining("a, then b, then c") });

  await close(host, last as never, { status: "stopped" });
  expect(await arrive("a/ok", new Date(Date.now() + 60_000))).toHaveProperty("runId");
});
