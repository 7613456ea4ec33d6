import { App, Stack } from "aws-cdk-lib";
import { propsOf, readConfig } from "./config.ts";
import { Ferryline } from "./ferryline.ts";

try {
  const app = new App();
  const config = await readConfig((app.node.tryGetContext("config") as string | undefined) ?? "ferryline.yaml");
  const stack = new Stack(app, config.stackName ?? "Ferryline", {
    description: "Ferryline: exactly-once batch migration",
    // Only looking a VPC up needs them, so without one, synthesis needs no credentials.
    env: config.vpc ? { account: process.env.CDK_DEFAULT_ACCOUNT, region: process.env.CDK_DEFAULT_REGION } : undefined,
  });
  new Ferryline(stack, "Ferryline", propsOf(stack, config));
  app.synth();
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
