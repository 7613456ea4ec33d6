import type { Command } from "commander";
import type { Backend } from "../backend.ts";
import { collect, positiveInteger, withCommonFlags } from "../flags.ts";
import type { CommonFlags } from "../session.ts";
import type * as actions from "./actions.ts";

type Actions = typeof actions;

/** Adds `job`, `link` and `group`. What they do loads only when one of them is used. */
export function addCatalogueCommands(program: Command, backendFor: (flags: CommonFlags) => Promise<Backend>): void {
  const add = (parent: Command, usage: string, description: string, action: keyof Actions): Command =>
    withCommonFlags(parent.command(usage).description(description)).action(async function () {
      const flags = this.opts<CommonFlags>();
      const context = { backend: await backendFor(flags), flags, kind: parent.name() };
      // Commander has matched the arguments to the usage.
      const act = (await import("./actions.ts"))[action] as (...values: unknown[]) => Promise<void>;
      await act(context, ...(this.processedArgs as unknown[]));
    });
  const addShared = (parent: Command, kind: string): void => {
    add(parent, "versions <name>", `list a ${kind}'s versions, newest first`, "versions");
    add(parent, "rollback <name>", "make an earlier version the newest", "rollBack")
      .alias("roll-back")
      .argument("<version>", "its number", positiveInteger);
    add(parent, "delete <name>", `delete a ${kind}, keeping its versions`, "remove");
    add(parent, "import <file>", "save the jobs and links of an export, or of CDM's JSON", "importFile").option(
      "--replace",
      "also save those whose names are taken",
    );
  };

  const job = program.command("job").description("save, list, compare, roll back, export and import jobs");
  add(job, "save <file>", "save a job file as a new version", "saveJob")
    .option("--name <name>", "in place of the file's name")
    .option("--draft", "keep runs and schedules on the submitted version")
    .option("--note <text>", "what has changed");
  add(job, "list", "list saved jobs, with their last runs", "listJobs")
    .option("--group <name>", "only this group's")
    .option("--search <text>", "only those with this in their name, group, source or destination");
  add(job, "show <name>", "print a job as YAML", "showJob").argument(
    "[version]",
    "the newest by default",
    positiveInteger,
  );
  add(job, "diff <name>", "compare two versions", "diff")
    .argument("[from]", "the one before by default", positiveInteger)
    .argument("[to]", "the newest by default", positiveInteger);
  add(job, "submit <name>", "make the newest draft the version that runs use", "submit");
  add(job, "export [names...]", "print jobs and their links as JSON, or with no name everything", "exportAll").option(
    "--group <name>",
    "also this group's jobs, repeatable",
    collect,
  );
  addShared(job, "job");

  const link = program.command("link").description("save, list, test, export and import links");
  add(link, "save <name> <link>", "save a URL, a path, or a YAML or JSON file of a link's options", "saveLink")
    .option("--secret <name>", "the Secrets Manager secret that holds its password")
    .option("--read-only", "refuse it as a destination")
    .option("--note <text>", "what has changed");
  add(link, "list", "list saved links", "listLinks");
  add(link, "show <name>", "print a link as YAML", "showLink");
  add(link, "check <name>", "log in to a link; writes nothing", "checkLink").alias("test");
  add(link, "export [names...]", "print links as JSON, or with no name all of them", "exportAll");
  addShared(link, "link");

  const group = program.command("group").description("list, start and export groups of saved jobs");
  add(group, "list", "list groups", "listGroups");
  add(group, "start <name>", "run every submitted job of a group", "startGroup").alias("run");
  add(group, "export <names...>", "print groups' jobs and their links as JSON", "exportAll");
}
