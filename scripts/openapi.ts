// Writes the API's description: npx tsx scripts/openapi.ts
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import { createGenerator } from "ts-json-schema-generator";
import { ERROR_STATUSES } from "../functions/http/request.ts";
import { inputSchemaOf, ROUTES, takesBody, type Route } from "../functions/http/routes.ts";
import manifest from "../package.json" with { type: "json" };

const pathOf = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));
const json = (schema: unknown): object => ({ "application/json": { schema } });

export const OPENAPI_PATH = pathOf("docs/openapi.json");

function operationOf(operationId: string, route: Route, answer: unknown): object {
  const { properties, required = [] } = inputSchemaOf(route);
  const inPath = (name: string): boolean => route.path.includes(`{${name}}`);
  const fields = Object.entries(properties);
  const inBody = takesBody(route) ? fields.filter(([name]) => !inPath(name)) : [];
  const parameters = fields
    .filter((field) => !inBody.includes(field))
    .map(([name, schema]) => ({
      name,
      in: inPath(name) ? "path" : "query",
      required: required.includes(name),
      schema,
    }));
  if (properties.key)
    parameters.push({ name: "Idempotency-Key", in: "header", required: false, schema: properties.key });
  const needed = required.filter((name) => !inPath(name));
  const body = {
    type: "object",
    properties: Object.fromEntries(inBody),
    required: needed,
    additionalProperties: false,
  };
  return {
    operationId,
    summary: route.summary,
    description: `Needs the permission to ${route.permission}.`,
    parameters,
    requestBody: inBody.length > 0 ? { required: needed.length > 0, content: json(body) } : undefined,
    responses: {
      [route.status]: { description: route.status === 202 ? "Begun." : "Done.", content: json(answer) },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

export async function openApiText(): Promise<string> {
  const { definitions } = createGenerator({
    path: pathOf("functions/http/answers.ts"),
    skipTypeCheck: true,
    encodeRefs: false,
  }).createSchema("*");
  const { Answers, ...schemas } = definitions as Record<string, { properties: Record<string, unknown> }>;
  const paths: Record<string, Record<string, object>> = {};
  for (const [id, route] of Object.entries<Route>(ROUTES)) {
    (paths[route.path] ??= {})[route.method.toLowerCase()] = operationOf(id, route, Answers!.properties[id]);
  }
  // A component's name cannot hold a generic type's brackets.
  const nameOf = (type: string): string => type.replace(/\W/g, "");
  const codes = Object.entries(ERROR_STATUSES).map(([code, status]) => `${status} ${code}`);
  const document = {
    openapi: "3.1.0",
    info: { title: "Ferryline", version: manifest.version },
    security: [{ sigv4: [] }],
    paths,
    components: {
      securitySchemes: {
        sigv4: { type: "apiKey", name: "Authorization", in: "header", "x-amazon-apigateway-authtype": "awsSigv4" },
      },
      responses: { Error: { description: `${codes.join(", ")}.`, content: json({ $ref: "#/definitions/ApiError" }) } },
      schemas: Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [nameOf(type), schema])),
    },
  };
  const text = JSON.stringify(document, (key, value) =>
    key === "$ref" && value.startsWith("#/definitions/")
      ? `#/components/schemas/${nameOf(value.slice("#/definitions/".length))}`
      : value,
  );
  return format(text, { ...(await resolveConfig(OPENAPI_PATH)), parser: "json" });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await writeFile(OPENAPI_PATH, await openApiText());
