import * as z from "zod/mini";
import { destinationSchema } from "../../lib/job/destination-schema.ts";
import { linkSchema } from "../../lib/job/link-schema.ts";
import { isHttpLink } from "../../lib/job/link.ts";
import { familyOf, type Family } from "../../lib/job/options.ts";
import { S3_OPTIONS } from "../../lib/job/resolve-link.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { SERVER_OPTIONS } from "../../lib/job/server-link.ts";
import { sourceSchema } from "../../lib/job/source-schema.ts";
import { LOGIN_OPTIONS, type System } from "../../lib/job/systems/system.ts";
import { isTaken, SYSTEMS, type RoleName } from "../../lib/job/systems/systems.ts";
import type { LinkKind, Setup } from "./protocol.ts";

const SCHEMAS: Record<RoleName, z.ZodMiniObject> = {
  link: linkSchema,
  source: sourceSchema,
  destination: destinationSchema,
};

function optionsOf(role: RoleName, family: Family): string[] {
  const options = Object.entries(SCHEMAS[role].shape);
  return options.filter(([, option]) => (familyOf(option as z.ZodMiniType) ?? family) === family).map(([name]) => name);
}

function systemKind(system: System): LinkKind {
  const taken = (role: RoleName): string[] =>
    optionsOf(role, "database").filter((name) =>
      name === "stage" ? system[role]?.stagesIn : isTaken(system, role, name),
    );
  return {
    title: system.title,
    schemes: system.schemes,
    family: "database",
    exampleUrl: `${system.schemes[0]}://USER@HOST:PORT${system.database === "none" ? "" : "/DATABASE"}`,
    untried: system.untried ?? false,
    link: [...LOGIN_OPTIONS, ...Object.keys(linkSchema.shape).filter((name) => isTaken(system, "link", name))],
    source: system.source && taken("source"),
    destination: system.destination && taken("destination"),
  };
}

function storeKind(title: string, scheme: string, address: string, link: string[]): LinkKind {
  const exampleUrl = `${scheme}://${address}`;
  return {
    title,
    schemes: [scheme],
    family: "files",
    exampleUrl,
    untried: false,
    link,
    source: optionsOf("source", "files"),
    destination: isHttpLink({ url: exampleUrl, tls: "off" }) ? undefined : optionsOf("destination", "files"),
  };
}

/** All that the page's forms are made from. It comes from the job schema, so a new system or option needs no change here. */
export function forms(): Pick<Setup, "jobSchema" | "linkSchema" | "kinds"> {
  return {
    jobSchema: z.toJSONSchema(jobSchema, { io: "input" }),
    linkSchema: z.toJSONSchema(linkSchema, { io: "input" }),
    kinds: [
      ...SYSTEMS.map(systemKind),
      storeKind("Local files", "file", "/FOLDER/", []),
      storeKind("S3", "s3", "BUCKET/FOLDER/", S3_OPTIONS),
      ...[...SERVER_OPTIONS].map(([scheme, options]) =>
        storeKind(scheme.toUpperCase(), scheme, "USER@HOST:PORT/FOLDER/", options),
      ),
    ],
  };
}
