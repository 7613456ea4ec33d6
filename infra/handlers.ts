import type { Duration } from "aws-cdk-lib";
import type { Code, Function as LambdaFunction, FunctionProps } from "aws-cdk-lib/aws-lambda";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import type { Settings } from "../functions/shared/settings.ts";
import { grantRunStore } from "./bucket-grants.ts";
import { handlerCode, type HandlerName } from "./handler-code.ts";
import { handlerFunction } from "./handler-function.ts";

export interface HandlerOptions {
  timeout: Duration;
  /** In MB. @default 1024 */
  memorySize?: number;
  environment?: Settings;
}

export interface HandlersProps {
  stateBucket: IBucket;
  network: Pick<FunctionProps, "vpc" | "vpcSubnets" | "securityGroups">;
  environment: Settings;
}

type Visitor = (handler: LambdaFunction, name: HandlerName) => void;

/** The stack's functions. They share one bundle, one network and the run store. */
export class Handlers {
  readonly #scope: Construct;
  readonly #props: HandlersProps;
  readonly #code: Code;
  readonly #deployed = new Map<HandlerName, LambdaFunction>();
  readonly #visitors: Visitor[] = [];

  constructor(scope: Construct, props: HandlersProps) {
    this.#scope = scope;
    this.#props = props;
    this.#code = handlerCode(scope);
  }

  /** Deploys `functions/NAME.ts`. */
  deploy(id: string, name: HandlerName, { timeout, memorySize = 1024, environment }: HandlerOptions): LambdaFunction {
    const handler = handlerFunction(this.#scope, id, {
      ...this.#props.network,
      name,
      code: this.#code,
      timeout,
      memorySize,
      environment: { ...this.#props.environment, ...environment },
    });
    grantRunStore(this.#props.stateBucket, handler);
    this.#deployed.set(name, handler);
    for (const visit of this.#visitors) visit(handler, name);
    return handler;
  }

  /** Visits the functions deployed so far, and each later one. */
  forEach(visit: Visitor): void {
    this.#visitors.push(visit);
    for (const [name, handler] of this.#deployed) visit(handler, name);
  }
}
