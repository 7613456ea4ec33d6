import * as z from "zod/mini";
import { linkOption } from "./link-schema.ts";
import { anyText, mustBe, optional, plainText, section, template } from "./options.ts";

export const stageSchema = z.union(
  [
    template,
    section({
      link: linkOption,
      path: optional(anyText, "A folder, relative to the link."),
      seenAs: optional(plainText, "What the warehouse calls that folder, such as `hdfs://main/tmp/ferryline/`."),
    }),
  ],
  mustBe("a folder's URL, a link's name, or { link, path }"),
);
