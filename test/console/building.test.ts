import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { forms } from "../../cli/console/forms.ts";
import { titleOf } from "../../console/forms/schema.ts";
import { Cli } from "../support/cli.ts";
import { createDatabase } from "../testbed/index.ts";
import { chromiumPath } from "./browser.ts";
import { openTab, photograph, press, textOf, visit } from "./visit.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

async function addLink(page: Page, name: string, options: Record<string, string>): Promise<void> {
  await press(page, "New link");
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries({ Name: name, ...options }))
    await dialog.getByLabel(label, { exact: true }).fill(value);
  await press(dialog, "Test");
  await textOf(dialog).toContain("Connected.");
  await photograph(page, "link");
  await press(dialog, "Save link");
  await dialog.waitFor({ state: "detached" });
}

async function jobOf(page: Page): Promise<Record<string, unknown>> {
  return parse((await page.locator(".cm-line").allTextContents()).join("\n"));
}

describe.skipIf(!chromiumPath)("the job editor", () => {
  it("goes from an empty state to a finished run with dirty rows", async () => {
    const [shop, warehouse] = [await createDatabase("mysql"), await createDatabase("postgres")];
    await shop.query(`CREATE TABLE customers (id int PRIMARY KEY, name varchar(60), city varchar(40), phone varchar(20),
      balance decimal(12,2), password_hash varchar(64))`);
    await shop.query(`CREATE TABLE \`${MARKUP}\` (id int)`);
    await shop.query(`INSERT INTO customers VALUES (1, ' Ada ', ' Paris', '555-0101', 12.5, 'hush1'),
      (2, 'Grace ', 'Oslo ', '555-0102', 80, 'hush2'), (3, 'Linus', NULL, '555-0103', 1234567.89, 'hush3'),
      (4, '${MARKUP}', 'Rome', '555-0104', 1, 'hush4')`);
    await warehouse.query(`CREATE TABLE clients (id int PRIMARY KEY, full_name varchar(12), town text, phone text,
      balance numeric(6,2), region text)`);
    const cli = new Cli({ SHOP_PASSWORD: shop.password, DWH_PASSWORD: warehouse.password });
    const page = await visit(cli);
    await textOf(page.getByRole("main")).toContain("No jobs yet");
    await photograph(page, "empty");
    expect(page.url()).not.toContain("token");

    await press(page, "New job");
    await page.getByLabel("Job name").fill("customers nightly");
    await addLink(page, "shop", { URL: shop.urlWithoutPassword, Password: "${env:SHOP_PASSWORD}" });
    await page.getByRole("radio", { name: MARKUP }).waitFor();
    await page.getByRole("radio", { name: "customers" }).check();
    await photograph(page, "source");
    await press(page, "Next: Destination");
    await addLink(page, "dwh", { URL: warehouse.urlWithoutPassword, Password: "${env:DWH_PASSWORD}" });
    await page.getByRole("radio", { name: "clients" }).check();
    await page.getByLabel("Clear", { exact: true }).selectOption({ label: "all" });
    await photograph(page, "destination");

    await press(page, "Next: Fields");
    const field = (name: string) => page.getByRole("group", { name: `Field ${name}`, exact: true });
    await textOf(field("name")).toContain("The destination has no such column.");
    await textOf(field("balance")).toMatch(/decimal\(12,2\).*12\.50.*numeric\(6,2\).*In the sample/s);
    await press(page, "Remove password_hash");
    await page.getByLabel("Unfilled columns").getByText("town").dragTo(field("name"));
    await page.getByLabel("Destination of city").fill("full_name");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Move town", exact: true }).press("ArrowDown");
    await expect(page.evaluate("document.activeElement.ariaLabel")).resolves.toBe("Move town");

    await page.getByLabel("Select name").check();
    await page.getByLabel("Select city").check();
    await press(page, "Convert");
    const dialog = page.getByRole("dialog");
    await press(dialog, "Trim");
    await expect
      .poll(() => dialog.locator(".value").allTextContents(), { timeout: 45_000 })
      .toEqual([" Ada ", "Grace ", "Linus", "Ada", "Grace", "Linus", " Paris", "Oslo ", "Paris", "Oslo"]);
    await photograph(page, "convert");
    await press(dialog, "Apply");
    await press(page, "Converters of phone");
    await press(dialog, "Mask");
    await dialog.getByLabel("Keep end").fill("2");
    await textOf(dialog).toContain("******01");
    await photograph(page, "mask");
    await press(dialog, "Apply");
    await press(page, "Remove phone");
    await openTab(page, "Options");
    await openTab(page, "Fields");
    await press(page, "Restore phone");
    await press(page, "Add field");
    await dialog.getByLabel("Value", { exact: true }).fill("007");
    await dialog.getByLabel("To", { exact: true }).fill("region");
    await press(dialog, "Add field");
    await textOf(field('"007"')).toMatch(/text\s+007/);
    await textOf(page.getByRole("main")).not.toMatch(/555-01|hush/);
    await photograph(page, "fields");
    await page.getByLabel("Search fields").fill("TOWN");
    await expect(page.getByRole("group", { name: /^Field / }).count()).resolves.toBe(1);

    await openTab(page, "Check");
    await textOf(page.getByRole("tabpanel")).toMatch(/A run would fail.*2 of 4 sample rows would be rejected/s);
    await openTab(page, "Options");
    await page.locator("summary", { hasText: /^\s*Dirty/ }).click();
    await page.getByLabel("Limit", { exact: true }).fill("5");
    await photograph(page, "options");
    await openTab(page, "Check");
    await textOf(page.getByRole("tabpanel")).toContain("Ready to run.");
    await photograph(page, "check");
    expect(await jobOf(page)).toEqual({
      name: "customers nightly",
      source: { link: "shop", table: "customers" },
      destination: { link: "dwh", table: "clients", clear: "all" },
      mapping: {
        exclude: ["password_hash"],
        fields: [
          { from: "name", to: "full_name", convert: ["trim"] },
          { from: "city", to: "town", convert: ["trim"] },
          { from: "phone", convert: [{ mask: { keepEnd: 2 } }] },
          { value: "007", to: "region" },
        ],
      },
      dirty: { limit: 5 },
    });

    await press(page, "Save and run");
    await textOf(page.getByRole("main")).toMatch(/Succeeded.*Rows read\s+4\s+Rows written\s+2\s+Dirty rows\s+2/s);
    await textOf(page.getByRole("table", { name: "Dirty rows" })).toMatch(/balance.*full_name|full_name.*balance/s);
    await textOf(page.getByRole("main")).toContain(MARKUP);
    await page.getByRole("table", { name: "Dirty rows" }).getByRole("button").first().click();
    await textOf(dialog).toMatch(/phone\s+\*{6}0[34]/);
    await photograph(page, "dirty");
    await page.keyboard.press("Escape");
    await openTab(page, "Tables");
    await textOf(page.getByRole("table", { name: "Tables" })).toMatch(
      /customers\s+\S*clients\s+1 of 1\s+4\s+2\s+2\s+0/,
    );
    await openTab(page, "Log");
    await textOf(page.getByRole("table", { name: "Log" })).toMatch(/succeeded/i);
    await photograph(page, "log");
    expect(await page.locator("main img").count()).toBe(0);
    expect(await warehouse.query("SELECT full_name, town, phone, region FROM clients ORDER BY id")).toEqual([
      ["Ada", "Paris", "******01", "007"],
      ["Grace", "Oslo", "******02", "007"],
    ]);
    for (const path of cli.storedPaths()) expect(readFileSync(path, "utf8")).not.toContain(`"${shop.password}"`);
  }, 300_000);

  it("browses folders, follows typed YAML, and keeps unsaved edits", async () => {
    const cli = new Cli();
    cli.write("in/${day}/people.csv", "id,name\n1,Ada\n2,Grace\n");
    const page = await visit(cli);
    await press(page, "New job");
    const yaml = page.getByLabel("Job as YAML");
    const pane = page.getByRole("complementary");
    await yaml.fill("name: [oops");
    await textOf(pane).toContain("The forms wait");
    expect(await page.getByRole("button", { name: "Save", exact: true }).isDisabled()).toBe(true);
    await yaml.fill("{ source: 5, destination: [], mapping: { fields: 7 }, dirty: no }");
    await textOf(pane).toContain("source must be a set of options");
    for (const step of ["Destination", "Fields", "Options", "Source"]) await openTab(page, step);

    await yaml.fill("{ name: people, source: { link: ./in/ }, destination: { link: ./out/people.jsonl } }");
    await textOf(pane).toContain("The job is valid.");
    await press(page, "${day}/");
    await press(page, "people.csv");
    await photograph(page, "folders");
    await page.getByRole("link", { name: "Runs" }).click();
    await textOf(page.getByRole("main")).toContain("No runs yet");
    await page.goBack();
    await openTab(page, "Fields");
    await page
      .getByRole("button", { name: "Move name", exact: true })
      .dragTo(page.getByRole("group", { name: "Field id" }));
    expect(await jobOf(page)).toMatchObject({
      source: { path: "$${day}/people.csv" },
      mapping: { order: ["name", "id"] },
    });

    await press(page, "Save and run");
    await textOf(page.getByRole("main")).toContain("Succeeded");
    await openTab(page, "Files");
    await textOf(page.getByRole("table", { name: "Files" })).toMatch(/people\.jsonl\s+2 rows.*\b[0-9a-f]{32}\b/s);
    expect(readFileSync(`${cli.folder}/out/people.jsonl`, "utf8")).toMatch(/^\{"name":"Ada","id":/);
  });

  it("builds jobs for a whole database and for shards, and refuses a password that is written out", async () => {
    const shop = await createDatabase("postgres");
    for (const name of ["a_1", "a_2", "b"]) await shop.query(`CREATE TABLE ${name} AS SELECT 1 AS id`);
    const page = await visit(new Cli({ SHOP_PASSWORD: shop.password }));
    await press(page, "New job");
    await press(page, "New link");
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Name").fill("shop");
    await dialog.getByLabel("URL").fill(shop.url);
    await press(dialog, "Save link");
    await textOf(dialog.getByRole("alert")).toContain("has a secret written out");
    await page.keyboard.press("Escape");
    await addLink(page, "shop", { URL: shop.urlWithoutPassword, Password: "${env:SHOP_PASSWORD}" });

    await page.getByLabel("Whole database").check();
    await page.getByRole("checkbox", { name: "a_2" }).check();
    await page.getByRole("checkbox", { name: "b", exact: true }).check();
    await photograph(page, "whole");
    expect(await jobOf(page)).toEqual({ source: { link: "shop", tables: ["a_2", "b"] } });
    await page.getByRole("radio", { name: "Shards" }).check();
    await press(page, "Add to Tables");
    await page.getByLabel("Tables 1", { exact: true }).fill("a_*");
    await photograph(page, "shards");
    expect(await jobOf(page)).toEqual({ source: { link: "shop", shards: { tables: ["a_*"] } } });
  });

  it("maps one table of a whole database beside the job's rules, and restores a mask after a save", async () => {
    const [shop, warehouse] = [await createDatabase("postgres"), await createDatabase("postgres")];
    await shop.query(`CREATE TABLE people AS SELECT 1 AS id, 'hush1' AS pin, 'quiet' AS note, 'Ada' AS name;
      CREATE TABLE orders AS SELECT 2 AS id, ' x ' AS code, 'kept' AS note, 0 AS cost`);
    const page = await visit(new Cli({ PASSWORD: shop.password }));
    const linkTo = (url: string) => ({ url, password: "${env:PASSWORD}" });
    const job = {
      name: "all",
      source: { link: linkTo(shop.urlWithoutPassword), tables: ["*"] },
      destination: { link: linkTo(warehouse.urlWithoutPassword), rename: { tables: { orders: "sales" } } },
      mapping: {
        fields: [
          { from: "code", convert: ["trim"] },
          { from: "pin", convert: ["mask"] },
        ],
        exclude: ["cost"],
      },
    };
    const openPeople = async () => {
      await openTab(page, "Fields");
      await page.getByLabel("Fields of").selectOption("people");
    };
    await press(page, "New job");
    await page.getByLabel("Job as YAML").fill(JSON.stringify(job));
    await openPeople();
    await textOf(page.getByRole("group", { name: "Field pin" })).toMatch(/\*{5}.*Set for every table/s);
    expect(await page.getByLabel("Destination of pin").isDisabled()).toBe(true);
    await page.getByLabel("Destination of name").fill("full_name");
    await page.keyboard.press("Enter");
    await press(page, "Converters of note");
    await press(page.getByRole("dialog"), "Mask");
    await textOf(page.getByRole("dialog")).toContain("*****");
    await press(page.getByRole("dialog"), "Apply");
    await press(page, "Remove note");
    await photograph(page, "whole-fields");
    await press(page, "Save");
    await page.waitForURL(/#\/job\?/);
    await photograph(page, "job");

    await page.goto(page.url().replace("#/job?", "#/edit?"));
    await page.reload();
    await openPeople();
    await press(page, "Restore note");
    await press(page, "Save and run");
    await textOf(page.getByRole("main")).toContain("Succeeded");
    await photograph(page, "run");
    expect(await warehouse.query("SELECT pin, note, full_name FROM people")).toEqual([["*****", "*****", "Ada"]]);
    expect(await warehouse.query("SELECT code, note FROM sales")).toEqual([["x", "kept"]]);
  }, 300_000);

  it("has a form for every option of every system", async () => {
    const page = await visit(new Cli());
    await press(page, "New job");
    const panel = page.getByRole("tabpanel");
    const titlesShown = async () => (await panel.locator(".option > label, summary > strong").allTextContents()).sort();
    const foldsWithoutControls = async () => {
      await page.evaluate('for (const fold of document.querySelectorAll("details")) fold.open = true');
      return panel.locator("details:not(:has(.fold-body :is(input, select, textarea, button)))").count();
    };
    for (const side of ["source", "destination"] as const) {
      await openTab(page, side);
      for (const { family, schemes, [side]: options } of forms().kinds) {
        if (family === "files" || !options) continue;
        // With no password to be had, nothing connects.
        const link = { url: `${schemes[0]}://user@127.0.0.1/db`, password: "${env:FERRYLINE_UNSET}" };
        await page.getByLabel("Job as YAML").fill(JSON.stringify({ [side]: { link } }));
        const wanted = options.filter((name) => !["link", "tables", "query", "shards"].includes(name)).map(titleOf);
        await expect.poll(titlesShown, { timeout: 45_000 }).toEqual(expect.arrayContaining(wanted));
        await expect.poll(foldsWithoutControls, { timeout: 45_000 }).toBe(0);
      }
    }

    const source = { link: { url: "mongodb://user@127.0.0.1/db", password: "${env:FERRYLINE_UNSET}" } };
    await openTab(page, "Source");
    await page
      .getByLabel("Job as YAML")
      .fill(JSON.stringify({ source: { ...source, mongodb: { filter: { age: 1 } } } }));
    await expect.poll(foldsWithoutControls, { timeout: 45_000 }).toBe(0);
    await page.getByLabel("age", { exact: true }).fill('{ "$gt": 17 }');
    expect(await jobOf(page)).toEqual({ source: { ...source, mongodb: { filter: { age: { $gt: 17 } } } } });
  });
});
