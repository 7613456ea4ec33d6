import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import { checkout } from "../testbed/index.ts";

const description = JSON.parse(readFileSync(join(checkout, "docs/openapi.json"), "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(description, "api");

export const describedRoutes = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.keys(methods as object).map((method) => `${method.toUpperCase()} ${path}`),
);

/** Makes the events that API Gateway would, and holds each answer against the OpenAPI file. */
export class ApiClient {
  readonly succeeded = new Set<string>();
  readonly #invoke;

  constructor(invoke: (event: object) => Promise<unknown>) {
    this.#invoke = invoke;
  }

  async call(request: string, body?: object | string, headers: Record<string, string> = {}) {
    const [method, target] = request.split(" ") as [string, string];
    const [path, rawQueryString = ""] = target.split("?") as [string, string?];
    const matcher = (key: string) => new RegExp(`^${key.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
    const decoded = `${method} ${decodeURIComponent(path)}`;
    const routeKey = describedRoutes.find((key) => matcher(key).test(decoded))!;
    const { statusCode, body: text } = (await this.#invoke({
      version: "2.0",
      routeKey,
      rawQueryString,
      headers,
      pathParameters: matcher(routeKey).exec(decoded)!.groups,
      body: typeof body === "object" ? JSON.stringify(body) : body,
      isBase64Encoded: false,
      requestContext: { requestId: "request", authorizer: { iam: { userArn: "arn:aws:iam::123456789012:role/test" } } },
    })) as { statusCode: number; body: string };

    const json = JSON.parse(text);
    const operation = `paths/${encodeURIComponent(routeKey.split(" ")[1]!.replaceAll("/", "~1"))}/${method.toLowerCase()}`;
    const response = statusCode < 300 ? `${operation}/responses/${statusCode}` : "components/responses/Error";
    const validate = ajv.getSchema(`api#/${response}/content/application~1json/schema`)!;
    expect(validate(json) || validate.errors, `${request}: ${text.slice(0, 500)}`).toBe(true);
    if (statusCode < 300) this.succeeded.add(routeKey);
    return { status: statusCode, json, text };
  }

  /** Answers the body of a success. */
  async ok(...request: Parameters<ApiClient["call"]>) {
    const { status, json } = await this.call(...request);
    expect(status < 300 || json, request[0]).toBe(true);
    return json;
  }
}
