import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { Cli } from "../support/cli.ts";
import { createDatabase } from "../testbed/index.ts";
import { chromiumPath } from "./browser.ts";
import { openTab, photograph, press, textOf, visit } from "./visit.ts";

describe.skipIf(!chromiumPath)("the console", () => {
  it("imports, finds, exports, compares and rolls back jobs", async () => {
    const cli = new Cli();
    const jobs = Array.from({ length: 130 }, (_, n) => ({
      name: `load ${String(n).padStart(3, "0")} & more`,
      group: n % 10 === 0 ? "sales" : "finance",
      source: { link: "landing", path: `${n}.csv` },
      destination: { link: "./out/" },
    }));
    const bundle = cli.write(
      "all.json",
      JSON.stringify({ format: 1, links: { landing: { url: "./in/" } }, jobs: [...jobs, { name: "bad" }] }),
    );
    cli.write("in/120.csv", "id\n1\n");
    const page = await visit(cli);
    const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
    await press(page, "Import");
    await dialog.getByLabel("File").setInputFiles(bundle);
    await press(dialog, "Import");
    await textOf(dialog).toMatch(/Saved 131 of 132.*The job bad was not imported.*source is missing/s);
    await page.keyboard.press("Escape");

    const table = page.getByRole("region", { name: "Jobs" });
    await expect
      .poll(() => table.press("End").then(() => table.innerText()), { timeout: 45_000 })
      .toContain("load 129");
    expect(await table.getByRole("row").count()).toBeLessThan(50);
    await page.getByRole("link", { name: "sales" }).click();
    await press(page, "Run load 120 & more");
    await textOf(table).toMatch(/load 120 & more\s+Succeeded/);
    await press(page, "Run load 000 & more");
    await textOf(table).toMatch(/load 000 & more\s+Failed/);
    await photograph(page, "jobs");
    for (let n = 0; n < 120; n += 10) cli.write(`in/${n}.csv`, "id\n1\n");
    await press(page, "Run group");
    await press(dialog, "Run all");
    await expect.poll(() => table.getByText("Succeeded").count(), { timeout: 45_000 }).toBe(13);
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
    expect(JSON.parse(readFileSync(await download.path(), "utf8")).jobs).toEqual(
      jobs.filter(({ group }) => group === "sales"),
    );

    await page.keyboard.press("/");
    await page.keyboard.type("load 01");
    await textOf(table.getByRole("link", { name: "load" })).toBe("load 010 & more");
    await press(page, "Edit load 010 & more");
    await openTab(page, "Options");
    await page.getByLabel("Concurrency").fill("3");
    await press(page, "Save draft");
    await textOf(main).toContain("Version 2 is a draft. Runs use version 1.");
    await press(page, "Submit");
    await textOf(main).toContain("Version 3, saved");
    await openTab(page, "Versions");
    await page.getByRole("radio", { name: "Version 2" }).check();
    await textOf(page.getByLabel("Differences")).toContain("+concurrency: 3");
    await photograph(page, "versions");
    await page.getByRole("radio", { name: "Version 1" }).check();
    await press(page, "Roll back to version 1");
    await textOf(main).toContain("Rolled back to version 1.");
    expect(JSON.parse((await cli.json("job", "show", "load 010 & more")).stdout).document).toEqual(jobs[10]);

    await page.getByRole("link", { name: "Links" }).click();
    await press(page, "Test landing");
    await textOf(main).toContain("landing: connected.");
    await photograph(page, "links");
    await press(page, "Delete landing");
    await press(dialog, "Delete link");
    await textOf(dialog).toContain("is used by the job");
  }, 240_000);

  it("shows a run live, stops and resumes it, and shows what a verify finds", async () => {
    const [source, target] = [await createDatabase("postgres"), await createDatabase("postgres")];
    await source.query("CREATE TABLE orders (id int PRIMARY KEY, note text)");
    await source.query("INSERT INTO orders SELECT n, repeat(md5(n::text), 4) FROM generate_series(1, 12000) AS n");
    await source.query("ANALYZE orders");
    const cli = new Cli({ PASSWORD: source.password });
    const link = ({ urlWithoutPassword: url }: typeof source) => ({ url, password: "${env:PASSWORD}" });
    const job = {
      variables: { least: 100 },
      source: { link: link(source), table: "orders", where: "id > ${least}" },
      destination: { link: link(target) },
      throttle: { rowsPerSecond: 1200 },
      splitSize: "64KB",
    };
    expect((await cli.json("job", "save", cli.jobFile(job, "orders"))).status).toBe(0);
    const page = await visit(cli);
    const main = page.getByRole("main");
    await page.getByRole("link", { name: "orders" }).click();
    await press(page, "Run");
    await page.getByLabel("least").fill("0");
    await page.keyboard.press("Enter");
    await textOf(main).toMatch(/Running.*Time left\s+\d.*Rows a second.*\d+ done/s);
    await press(page, "Stop");
    await textOf(main).toContain("Stopped");
    await photograph(page, "stopped");
    expect(await target.tables()).not.toContain("orders");
    await press(page, "Resume");
    await textOf(main).toContain("Running");
    await photograph(page, "running");
    await textOf(main).toMatch(/Succeeded.*Rows written\s+12,000/s);
    await page.getByRole("img", { name: "Timeline of splits" }).press("ArrowRight");
    await textOf(main).toMatch(/Split \d+ of orders, begun at/);

    await target.query("UPDATE orders SET note = 'changed' WHERE id = 500");
    const { report } = await cli.json(
      "verify",
      cli.jobFile({ ...job, throttle: undefined }, "orders"),
      "--var",
      "least=0",
    );
    const other = await visit(cli, report.runId);
    await textOf(other.getByRole("main")).toMatch(
      /Failed.*0 missing, 0 extra, 1 changed.*"id":"500".*"changed" in the destination/s,
    );
    await photograph(other, "verify");
  }, 240_000);
});
