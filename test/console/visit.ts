import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { Cli } from "../support/cli.ts";
import { chromiumPath, launchChromium, startConsole } from "./browser.ts";

const PATIENCE = 45_000;

if (!chromiumPath) console.warn("chromium is not on the PATH, so the console's page is not tested.");

let browser: Browser;
beforeAll(async () => void (chromiumPath && (browser = await launchChromium())));
afterAll(() => browser?.close());

/** Opens a console on the CLI's state. The test fails if the page throws, breaks its policy or asks another origin. */
export async function visit(cli: Cli, ...args: string[]): Promise<Page> {
  const running = await startConsole(cli.folder, cli.environment, ...args);
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  const faults: string[] = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== running.origin && faults.push(request.url()));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") await photograph(page, `failure-${task.name.slice(0, 12)}`);
    const seen = [...faults];
    await page.close();
    running.process.kill("SIGKILL");
    expect(seen).toEqual([]);
  });
  await page.goto(running.url);
  return page;
}

export function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

export function openTab(page: Page, name: string): Promise<void> {
  return page.getByRole("tab", { name }).click();
}

export function textOf(locator: Locator): ReturnType<typeof expect.poll<string>> {
  return expect.poll(async () => (await locator.allInnerTexts()).join("\n"), { timeout: PATIENCE });
}

/** Writes both themes into the folder that FERRYLINE_SCREENSHOTS names, if any. */
export async function photograph(page: Page, name: string): Promise<void> {
  const folder = process.env.FERRYLINE_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.waitForSelector(`[data-theme=${colorScheme}]`, { state: "attached" });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
  }
}
