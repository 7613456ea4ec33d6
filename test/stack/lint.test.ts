import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { Topic } from "aws-cdk-lib/aws-sns";
import { AwsSolutionsChecks } from "cdk-nag";
import { beforeAll, describe, expect, it } from "vitest";
import { environmentBin, tempFolder } from "../testbed/index.ts";
import { resourcesOf, synthesise, type Synthesised } from "./bed/synthesise.ts";
import { everyKindOfLink } from "./every-link.ts";

/** The logical IDs of the findings' resources, each with its rule. */
async function cfnLint(template: object): Promise<string[]> {
  const file = join(tempFolder(), "template.json");
  writeFileSync(file, JSON.stringify(template, null, 1));
  // The API, because the conda package's command does not start.
  const script = `import sys, cfnlint.api
for match in cfnlint.api.lint(open(sys.argv[1]).read()): print(match.path[1], match.rule.id)`;
  const { stdout } = await promisify(execFile)(join(environmentBin("aws"), "python"), ["-c", script, file]);
  return stdout.split("\n").filter(Boolean);
}

describe.each([
  ["no props", () => synthesise()],
  [
    "every kind of resource",
    () =>
      synthesise((stack) => ({
        ...everyKindOfLink(stack),
        markerLinks: ["landing", "exports"],
        alarmTopic: new Topic(stack, "Topic"),
      })),
  ],
])("the construct with %s", (_, build) => {
  let synthesised: Synthesised;
  beforeAll(() => void (synthesised = build()));

  it("passes cdk-nag, which does find a fault that is put in", () => {
    const { stack } = synthesised;
    new Bucket(stack.node.findChild("Ferryline"), "Faulty");

    const findings = new AwsSolutionsChecks()
      .validateScope(stack)
      .violations.flatMap(({ ruleName, violatingResources }) =>
        violatingResources.map((each) => `${each.constructPath} ${ruleName}`),
      )
      .filter((finding) => /^Tested\/(Ferryline|BucketNotifications)/.test(finding));

    expect(findings).toEqual(["S1", "S10"].map((rule) => `Tested/Ferryline/Faulty/Resource AwsSolutions-${rule}`));
  });

  it("passes cfn-lint, which does find a fault that is put in", async () => {
    const { template } = synthesised;
    const FerrylineFaulty = { Type: "AWS::SQS::Queue", Properties: { NoSuchProperty: 1 } };

    const findings = await cfnLint({ ...template, Resources: { ...template.Resources, FerrylineFaulty } });

    expect(findings.filter((finding) => finding.startsWith("Ferryline"))).toEqual(["FerrylineFaulty E3002"]);
  });

  it("has only the wildcards that its suppressions explain", () => {
    const statements = ["AWS::IAM::Policy", "AWS::IAM::ManagedPolicy"]
      .flatMap((type) => resourcesOf(synthesised.template, type))
      .flatMap(
        ([, { Properties }]) => (Properties.PolicyDocument as { Statement: Record<string, string>[] }).Statement,
      );
    const everywhere = statements.filter(({ Resource }) => [Resource].flat().includes("*"));

    expect(statements.flatMap(({ Action }) => Action).filter((action) => action!.includes("*"))).toEqual([]);
    expect(new Set(everywhere.flatMap(({ Action }) => Action))).toEqual(
      new Set(["scheduler:ListSchedules", ...["Heartbeat", "Success", "Failure"].map((is) => `states:SendTask${is}`)]),
    );
  });
});
