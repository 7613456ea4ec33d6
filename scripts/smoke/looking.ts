import assert from "node:assert/strict";
import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import aws4 from "aws4";
import type { Page } from "../../lib/contracts/catalogue.ts";
import type { Operations } from "../../lib/service/operations.ts";
import { Skipped, type Step } from "./step.ts";

/** These write nothing. */
export function lookingSteps(stack: string, operations: Operations, apiUrl: string | undefined): Step[] {
  return [
    ["links", () => reachLinks(operations)],
    ["jobs", () => checkJobs(operations)],
    ["secrets", () => refuseStraySecret(operations)],
    ["API", () => callApi(stack, apiUrl)],
  ];
}

async function declared(
  list: (request: { after?: string }) => Promise<Page<{ name: string; declared: boolean }>>,
): Promise<string[]> {
  const names: string[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await list({ after });
    names.push(...items.filter((item) => item.declared).map(({ name }) => name));
    after = next;
  } while (after !== undefined);
  if (names.length === 0) throw new Skipped("the stack declares none");
  return names;
}

async function reachLinks(operations: Operations): Promise<string> {
  const names = await declared((request) => operations.links(request));
  const problems: string[] = [];
  for (const name of names) {
    const { reachable, error } = await operations.checkLink({ name });
    if (!reachable) problems.push(`${name}: ${error}`);
  }
  assert(problems.length === 0, problems.join("\n"));
  return `reached ${names.join(", ")}`;
}

async function checkJobs(operations: Operations): Promise<string> {
  const names = await declared((request) => operations.jobs(request));
  const problems: string[] = [];
  for (const name of names) {
    const { findings } = await operations.checkJob({ name });
    problems.push(...findings.filter(({ status }) => status === "blocked").map(({ message }) => `${name}: ${message}`));
  }
  assert(problems.length === 0, problems.join("\n"));
  return `nothing blocks ${names.join(", ")}`;
}

async function refuseStraySecret(operations: Operations): Promise<string> {
  // Neither the host nor the secret exists.
  const document = { url: "postgres://smoke@smoke.invalid/smoke", secret: "ferryline-smoke-undeclared" };
  await assert.rejects(operations.checkLink({ document }), /declares no link/);
  return "one that is not declared is refused";
}

async function callApi(stack: string, given: string | undefined): Promise<string> {
  const client = new CloudFormationClient();
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName: stack }));
  const base = given ?? Stacks?.[0]?.Outputs?.find(({ Description }) => Description === "Ferryline API")?.OutputValue;
  assert(base, "the stack has no output with the API's URL");
  const url = new URL("runs?limit=1", base.replace(/\/?$/, "/"));
  const request = { host: url.host, path: url.pathname + url.search, service: "execute-api" };
  const { headers } = aws4.sign(
    { ...request, region: await client.config.region() },
    await client.config.credentials(),
  );

  const unsigned = await fetch(url);
  assert(unsigned.status === 403, `a request with no signature was answered ${unsigned.status}`);
  const signed = await fetch(url, { headers: headers as Record<string, string> });
  const body = await signed.text();
  assert(signed.ok && body.includes('"items"'), `a signed request was answered ${signed.status} ${body}`);
  return "it answers a signed request, and no other";
}
