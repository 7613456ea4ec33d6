import { join } from "node:path";
import { App, Stack } from "aws-cdk-lib";
import { Ferryline, type FerrylineProps } from "../../../lib/index.ts";
import { tempFolder } from "../../testbed/index.ts";

export const STACK_NAME = "Tested";

export interface Resource {
  Type: string;
  Properties: Record<string, unknown>;
}

export interface Synthesised {
  stack: Stack;
  template: { Resources: Record<string, Resource>; Outputs: Record<string, unknown> };
  /** The asset in cdk.out that the functions are deployed from. */
  codeFolder: string;
}

type Props = FerrylineProps | ((stack: Stack) => FerrylineProps);

export const WITHOUT_CODE = { "aws:cdk:bundling-stacks": [] };

/** Quicker, for a test that runs no function. */
export function synthesiseWithoutCode(props: Props): Omit<Synthesised, "codeFolder"> {
  return synthesise(props, WITHOUT_CODE);
}

export function synthesise(props: Props = {}, context = {}): Synthesised {
  const app = new App({ outdir: join(tempFolder(), "cdk.out"), context });
  const stack = new Stack(app, STACK_NAME);
  new Ferryline(stack, "Ferryline", typeof props === "function" ? props(stack) : props);
  const template: Synthesised["template"] = app.synth().getStackByName(STACK_NAME).template;
  const { S3Key } = resourcesOf(template, "AWS::Lambda::Function")[0]![1].Properties.Code as { S3Key?: string };
  return { stack, template, codeFolder: join(app.outdir, `asset.${S3Key?.replace(".zip", "")}`) };
}

export function resourcesOf({ Resources }: Synthesised["template"], type: string): [string, Resource][] {
  return Object.entries(Resources).filter(([, { Type }]) => Type === type);
}
