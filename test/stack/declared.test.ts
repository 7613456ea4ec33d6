import { afterAll, beforeAll, expect, it } from "vitest";
import type { FerrylineProps } from "../../lib/index.ts";
import { createBucket, createDatabase } from "../testbed/index.ts";
import { startStack, type StackBed } from "./bed/index.ts";
import { denials } from "./bed/policies.ts";
import { databaseWithOrders, ORDER_COUNT, ordersIn, SPLIT_SIZE } from "./orders.ts";

let stack: StackBed;
beforeAll(async () => {
  stack = await startStack({ maxWorkers: 2, maxWorkersPerJob: 1 });
});
afterAll(() => stack?.stop());

const deploy = (props: FerrylineProps) => stack.access.deploy(stack.lambda, props);

async function control(operation: string, argument: unknown) {
  return (await stack.lambda.invoke("control", { operation, argument })).payload as { result?: unknown };
}

it("runs declared jobs over both shapes of secret, keeps callers from changing them, and removes them", async () => {
  const [from, to, bucket] = [
    await databaseWithOrders("postgres"),
    await createDatabase("mysql"),
    await createBucket(),
  ];
  const { hostname: host, port, username, pathname } = new URL(from.url);
  const whole = { engine: "postgres", host, port: Number(port), dbname: pathname.slice(1) };
  const managed = { username: new URL(to.url).username, password: to.password };
  const links = {
    shop: {
      secret: await stack.secret(JSON.stringify({ ...whole, username, password: from.password })),
      readOnly: true,
    },
    dwh: { url: to.urlWithoutPassword.replace(/\w+@/, ""), secret: await stack.secret(JSON.stringify(managed)) },
    lake: { url: `s3://${bucket.name}/shop/`, endpoint: bucket.endpoint },
  };
  const source = { link: "shop", table: "orders" };
  const jobs = {
    load: { source, destination: { link: "dwh" }, concurrency: 100, splitSize: SPLIT_SIZE },
    archive: { source, destination: { link: "lake", path: "orders/", successMarker: "_SUCCESS" } },
  };
  expect(await deploy({ links, jobs })).toMatchObject({ Status: "SUCCESS" });
  expect(await deploy({ links, jobs })).toMatchObject({ Status: "SUCCESS" });
  expect((await control("job", { name: "load" })).result).toMatchObject({ version: 1, declared: true });

  const { json } = await stack.cli("run", "load");
  expect(json).toMatchObject({ error: null, rowsWritten: ORDER_COUNT });
  expect(await ordersIn(to)).toEqual(await ordersIn(from));
  const history = JSON.stringify(await stack.executions.history(json.runId));
  expect(new Set(history.match(/(?<=concurrency\\+": ?)\d+/g))).toEqual(new Set(["1"]));
  expect((await stack.cli("run", "archive")).json).toMatchObject({ error: null, rowsWritten: ORDER_COUNT });

  const stray = { ...links.dwh, url: "mysql://elsewhere.invalid/dwh" };
  const refused = (message: string) => ({
    failure: expect.objectContaining({ message: expect.stringContaining(message) }),
  });
  expect(await control("saveLink", { name: "mine", document: stray })).toEqual(refused("Use the stack's link dwh"));
  expect(await control("saveLink", { name: "dwh", document: links.dwh })).toEqual(refused("declared by the stack"));

  expect(await deploy({})).toMatchObject({ Status: "SUCCESS" });
  expect((await control("jobs", {})).result).toEqual({ items: [] });
  expect(await control("checkLink", { document: links.dwh })).toEqual(refused("declares no link"));
  expect(stack.lambda.logs.join()).not.toContain(from.password);
}, 300_000);

it("finds the calls that a role does not allow, when a grant is taken out of the template", async () => {
  const { calls, template, ids } = await stack.access.evidence();
  const without = (text: string, replacement = "") =>
    denials(calls, JSON.parse(JSON.stringify(template).replaceAll(text, replacement)), ids).join("\n");

  expect(denials(calls, template, ids)).toEqual([]);
  expect(without("secretsmanager:GetSecretValue")).toMatch(/^declare: secretsmanager:GetSecretValue/m);
  expect(without("states:SendTaskSuccess")).toBe("worker: states:SendTaskSuccess *");
  expect(without("states:StartExecution")).toMatch(/^control: states:StartExecution arn:/);
  expect(without("/open/*", "/closed/*")).toMatch(/^coordinator: s3:DeleteObject arn:.*\/open\//);
  expect(without("/shop/*", "/other/*")).toMatch(/^worker: s3:PutObject arn:.*\/shop\/orders\//m);
});

it("fails the deployment, with the reason, when a secret that stands alone holds no address", async () => {
  const secret = await stack.secret(JSON.stringify({ username: "app", password: "hunter2" }));

  const answer = await deploy({ links: { shop: { secret } } });

  expect(answer).toMatchObject({
    Status: "FAILED",
    Reason: expect.stringMatching(/^links.shop: .*no engine and host/),
  });
  expect(JSON.stringify(answer) + stack.lambda.logs.join()).not.toContain("hunter2");
});
