import * as z from "zod/mini";
import { invalid } from "../mistakes.ts";
import { choice, defaulted, flag, mustBe, plainText, section } from "../options.ts";
import { expandQuery, expandText, jsonObject, LOAD_OPTIONS, READ_OPTIONS } from "./documents.ts";
import { ownOptions, type System } from "./system.ts";

export const mongoReading = ownOptions(
  () =>
    section({
      filter: defaulted(
        jsonObject("{ status: paid }"),
        {},
        "A query in Extended JSON that documents must match. Variables and macros work inside its strings.",
      ),
      projection: defaulted(
        z.record(z.string(), choice([0, 1]), mustBe("fields with 1 to read only those, or with 0 to leave them out")),
        {},
        "Fields with `1` to read only those, or with `0` to leave them out.",
      ),
    }),
  async ({ filter, projection }, key, expand) => ({
    projection,
    filter: await expandQuery(`${key}.filter`, filter, expand, (path, template) => {
      const [place, name] = [`${key}.filter`, path.at(-1)];
      if (name === "$regex" || path.at(-2) === "$regularExpression") return expand.regex(place, template);
      if (name === "$date") return expand.moment(place, template).then((time) => ({ $numberLong: String(time) }));
      const isCode = path.some((step) => ["$where", "$function", "$code"].includes(step));
      if (!isCode && !path.includes("$expr")) return undefined;
      return expandText(place, template, expand, (value) => {
        if (!isCode && !value.startsWith("$")) return value;
        throw invalid(place, "has a variable that would act as code or name a field. Compare it with a field instead.");
      });
    }),
  }),
);

export const mongoWriting = ownOptions(
  () =>
    section({
      omitNulls: defaulted(flag, false, "Leaves out the field of every NULL. By default it is `null`."),
      extendedJson: defaulted(
        flag,
        false,
        'Reads `{ "$oid": … }` and the like in JSON values as the BSON types that they spell.',
      ),
      objectIds: defaulted(
        z.array(plainText, mustBe("a list of columns")),
        [],
        "Columns of 24 hexadecimal digits that become ObjectIds.",
      ),
    }),
  (options) => options,
);

export const mongodb: System = {
  title: "MongoDB",
  schemes: ["mongodb"],
  database: "required",
  parameters: ["authSource"],
  listsHosts: true,
  needless:
    /^((replicaSet|appName)=[\w.%-]+|(retryWrites|retryReads|directConnection)=(true|false)|w=(majority|1)|readPreference=(primary|primaryPreferred|secondaryPreferred|nearest)|authMechanism=(DEFAULT|SCRAM-SHA-(1|256)))$/i,
  advice: [
    [/^(tlsCAFile|ssl_ca_certs)$/i, "Remove it, and give the authority as the link's ca. DocumentDB's needs none."],
    [/^tls(Insecure|AllowInvalid(Certificates|Hostnames))$/i, "Write sslmode=require in place of it and of tls=true."],
    [/^readPreference(Tags)?$/i, "Remove it. To read from a secondary, name that host alone."],
    [/^authMechanism$/i, "Only SCRAM is supported, so log in with a user and a password."],
  ],
  source: { takes: READ_OPTIONS, own: mongoReading },
  destination: { takes: [...LOAD_OPTIONS, "carry"], own: mongoWriting },
};
