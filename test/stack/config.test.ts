import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { App, Stack } from "aws-cdk-lib";
import { Match, Template } from "aws-cdk-lib/assertions";
import { expect, it } from "vitest";
import { propsOf, readConfig } from "../../infra/config.ts";
import { Ferryline } from "../../lib/index.ts";
import { checkout, tempFolder } from "../testbed/index.ts";
import { WITHOUT_CODE } from "./bed/synthesise.ts";

function configFile(config: object): string {
  const path = join(tempFolder(), "ferryline.yaml");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

it("cdk synth builds the example's config file, with no warning and no look-up", async () => {
  const output = join(tempFolder(), "cdk.out");
  const flags = ["--no-notices", "--no-lookups", "--strict", "--quiet", "--output", output];
  await promisify(execFile)(
    join(checkout, "node_modules/.bin/cdk"),
    ["synth", ...flags, "-c", "config=examples/stack/ferryline.yaml"],
    {
      cwd: checkout,
      env: { ...process.env, CDK_HOME: tempFolder(), CDK_DISABLE_VERSION_CHECK: "true" },
    },
  );

  const built = Template.fromString(readFileSync(join(output, "Ferryline.template.json"), "utf8"));
  const Declaration = Match.serializedJson(Match.objectLike({ jobs: { orders: { source: { table: "orders" } } } }));
  built.hasResourceProperties("Custom::FerrylineDeclaration", { Declaration });
  expect(JSON.stringify(built.toJSON())).toContain("secret:shop/reader-??????");
});

it("looks the VPC up, and then runs the functions in the named subnets", async () => {
  const [vpc, subnet] = ["vpc-0123456789abcdef0", "subnet-0123456789abcdef1"];
  const settings = { vpc, vpcSubnets: [subnet], vpcEndpoints: "create", workerMemory: 3008, workerTimeoutSeconds: 600 };
  const config = await readConfig(configFile(settings));
  const synthesised = (context: Record<string, unknown>) => {
    const app = new App({ outdir: join(tempFolder(), "cdk.out"), context: { ...context, ...WITHOUT_CODE } });
    const stack = new Stack(app, "Moves", { env: { account: "123456789012", region: "us-east-1" } });
    new Ferryline(stack, "Ferryline", propsOf(stack, config));
    return app.synth();
  };

  const [{ key }] = synthesised({}).manifest.missing!;
  const subnets = ["a", "b"].map((zone, index) => ({
    subnetId: `subnet-0123456789abcdef${index}`,
    availabilityZone: `us-east-1${zone}`,
    routeTableId: `rtb-0123456789abcdef${index}`,
  }));
  const found = {
    vpcId: vpc,
    vpcCidrBlock: "10.0.0.0/16",
    availabilityZones: [],
    subnetGroups: [{ name: "data", type: "Isolated", subnets }],
  };
  const built = Template.fromJSON(synthesised({ [key]: found }).getStackByName("Moves").template);

  const worker = { Handler: "worker.handler", MemorySize: 3008, Timeout: 600, VpcConfig: { SubnetIds: [subnet] } };
  built.hasResourceProperties("AWS::Lambda::Function", worker);
  built.hasResourceProperties("AWS::EC2::VPCEndpoint", { RouteTableIds: [subnets[1]!.routeTableId] });
});

it.each([
  [{ maxWorker: 4 }, 'config.maxWorker is not an option. Did you mean "maxWorkers"?'],
  [{ keys: "pepper" }, "config.keys must be a list"],
  [{ jobs: { a: "missing.yaml" } }, "missing.yaml: there is no such file"],
])("names the mistake in %j", async (config, message) => {
  await expect(readConfig(configFile(config))).rejects.toThrow(message);
});
