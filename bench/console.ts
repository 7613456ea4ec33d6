// Times the console's page in Chromium with 1,000 jobs, each with a run, and with a run of 10,000 splits.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { count } from "../cli/format.ts";
import { chromiumPath, launchChromium, startConsole } from "../test/console/browser.ts";
import type { Database } from "../test/testbed/database.ts";
import { printHead, printRow } from "./measure.ts";
import { ferryline } from "./shell.ts";

export const CONSOLE = { name: "Console" };

/** For a quick trial, such as 0.05. */
const SCALE = Number(process.env.FERRYLINE_BENCH_SCALE ?? 1);
const JOBS = Math.round(1000 * SCALE);
const GROUPS = Math.ceil(JOBS / 50);
const SPLITS = Math.round(10_000 * SCALE);
const ROWS_PER_SPLIT = 16;
const ROW_BYTES = 64;

/** Notes the longest pause between two frames. */
const FRAME_WATCH = `let last = performance.now();
  window.longestFrame = 0;
  const watch = (now) => { longestFrame = Math.max(longestFrame, now - last); last = now; requestAnimationFrame(watch); };
  requestAnimationFrame(watch);`;

function nameOf(job: number): string {
  return `job-${String(job).padStart(4, "0")}`;
}

async function step(page: Page, name: string, work: () => Promise<unknown>): Promise<void> {
  await page.evaluate("longestFrame = 0");
  const began = performance.now();
  await work();
  const seconds = (performance.now() - began) / 1000;
  printRow(name, seconds, Number(await page.evaluate("longestFrame")).toFixed(0));
}

async function prepare(folder: string, target: Database): Promise<void> {
  const line = (id: number): string => `${id},`.padEnd(ROW_BYTES - 1, "x") + "\n";
  await writeFile(
    join(folder, "big.csv"),
    `id,note\n${Array.from({ length: SPLITS * ROWS_PER_SPLIT }, (_, id) => line(id)).join("")}`,
  );
  await writeFile(join(folder, "small.csv"), "id\n1\n");
  const small = Array.from({ length: JOBS - 1 }, (_, n) => ({
    name: nameOf(n),
    group: `group-${n % GROUPS}`,
    source: { link: "./small.csv" },
    destination: { link: `./out/${n}.jsonl` },
  }));
  const big = {
    name: "big",
    source: { link: "./big.csv" },
    destination: {
      link: { url: target.urlWithoutPassword, password: "${env:BENCH_PASSWORD}" },
      table: "console_rows",
      create: "recreate",
    },
    // A split runs on to the end of the next row.
    splitSize: (ROWS_PER_SPLIT - 1) * ROW_BYTES,
  };
  await writeFile(join(folder, "jobs.json"), JSON.stringify({ format: 1, jobs: [big, ...small] }));
  await ferryline(["job", "import", "jobs.json"], folder);
  for (let group = 0; group < GROUPS; group++) await ferryline(["group", "start", `group-${group}`], folder);
}

async function browse(page: Page, url: string): Promise<void> {
  const shown = (text: string | RegExp): Promise<void> => page.getByText(text).first().waitFor();
  await step(page, "Open the list of jobs", () => page.goto(url).then(() => shown(nameOf(0))));
  await step(page, "Scroll to its end", async () => {
    await page.mouse.move(700, 500);
    while (!(await page.getByText(nameOf(JOBS - 2)).isVisible())) await page.mouse.wheel(0, 400);
  });
  await step(page, "Search", () =>
    page
      .getByLabel("Search jobs")
      .fill("big")
      .then(() => page.getByLabel("Run big").waitFor()),
  );
  await page.getByRole("link", { name: "big", exact: true }).click();
  await step(page, `Run ${count(SPLITS)} splits, and watch`, async () => {
    await page.getByRole("button", { name: "Run", exact: true }).click();
    await page.locator(".heading", { hasText: "Succeeded" }).waitFor();
  });
  const splits = Number((await page.locator("dd", { hasText: " of " }).innerText()).replace(/.* of |,/g, ""));
  if (splits < SPLITS) throw new Error(`The console's run had only ${splits} splits.`);
  await step(page, "Open that run", () => page.reload().then(() => shown(`${count(splits)} done`)));
  await step(page, "Point along its timeline", async () => {
    const { x, y, width } = (await page.getByRole("img", { name: "Timeline" }).boundingBox())!;
    await page.mouse.move(x + 2, y + 4);
    await page.mouse.move(x + width - 2, y + 4, { steps: 100 });
    await shown(/^Split \d/);
  });
}

export async function timeConsole(parent: string, target: Database): Promise<void> {
  if (!chromiumPath) return console.log("The console is skipped: it needs chromium on the PATH.");
  const folder = join(parent, "console");
  await mkdir(folder);
  process.env.BENCH_PASSWORD = target.password;
  await prepare(folder, target);

  printHead(`The console, with ${count(JOBS)} jobs`, "step", "s", "longest frame, ms");
  printRow(
    `Run ${count(SPLITS)} splits by the CLI, for comparison`,
    (await ferryline(["run", "big"], folder)).seconds,
    "",
  );
  await target.query("DROP TABLE console_rows");
  const running = await startConsole(folder, { FERRYLINE_HOME: join(folder, "state") });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
    page.setDefaultTimeout(15 * 60_000);
    await page.addInitScript(FRAME_WATCH);
    await browse(page, running.url);
  } finally {
    running.process.kill();
    await browser.close();
  }
  const [[rows]] = (await target.query("SELECT count(*) FROM console_rows")) as [[unknown]];
  if (Number(rows) !== SPLITS * ROWS_PER_SPLIT) throw new Error(`The console's run gave ${rows} rows.`);
  await target.query("DROP TABLE console_rows");
}
