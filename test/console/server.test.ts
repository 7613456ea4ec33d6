import { once } from "node:events";
import { describe, expect, it, onTestFinished } from "vitest";
import { isOwnPage } from "../../cli/console/access.ts";
import { forms } from "../../cli/console/forms.ts";
import { SYSTEMS } from "../../lib/job/systems/systems.ts";
import { Cli } from "../support/cli.ts";
import { callsOf, startConsole, tokenOf, type RunningConsole } from "./browser.ts";

async function open(cli: Cli): Promise<RunningConsole> {
  const running = await startConsole(cli.folder);
  onTestFinished(() => void running.process.kill("SIGKILL"));
  return running;
}

describe("the console's server", () => {
  it.each([
    [{ host: "127.0.0.1:4000" }, true],
    [{ host: "localhost:4000", origin: "http://localhost:4000" }, true],
    [{ host: "127.0.0.1:4000", origin: "http://127.0.0.1:4001" }, false],
    [{ host: "127.0.0.1:4000", origin: "null" }, false],
    [{ host: "example.com:4000", origin: "http://example.com:4000" }, false],
    [{ host: "127.0.0.1.example.com:4000" }, false],
    [{}, false],
  ])("takes %j for its own page: %s", (headers, expected) => {
    expect(isOwnPage(headers, 4000)).toBe(expected);
  });

  it("gives one session for a token, and answers nothing without one", async () => {
    const { origin, url, stderr } = await open(new Cli());
    const post = (path: string, body: string, headers = {}) => fetch(origin + path, { method: "POST", body, headers });
    const token = JSON.stringify(tokenOf(url));
    expect((await post("/session", '"guess"')).status).toBe(401);
    expect((await post("/session", token, { origin: "http://example.com" })).status).toBe(403);
    expect((await post("/calls/jobs", "{}", { authorization: `Bearer ${tokenOf(url)}` })).status).toBe(401);

    const { result: key } = (await (await post("/session", token)).json()) as { result: string };
    const signedIn = { authorization: `Bearer ${key}` };
    expect((await post("/session", token)).status).toBe(401);
    expect((await post("/calls/jobs", "{}")).status).toBe(401);
    expect((await post("/calls/jobs", "{}", { ...signedIn, origin: "http://example.com" })).status).toBe(403);
    expect(await (await post("/calls/jobs", "{}", signedIn)).json()).toEqual({ result: { items: [] } });
    await expect.poll(stderr).toContain("For another one");
    expect((await post("/session", JSON.stringify(tokenOf(stderr())))).status).toBe(200);

    for (const [name, body, message] of [
      ["jobs", "{hunter2", "The request is not JSON."],
      ["jobs", '{"limit":0}', "The request for jobs: limit is too small."],
      ["constructor", "{}", "The request names no known operation."],
    ] as const) {
      expect(await (await post(`/calls/${name}`, body, signedIn)).json()).toEqual({
        failure: { kind: "invalid", message },
      });
    }
    expect((await fetch(origin)).headers.get("content-security-policy")).toContain("default-src 'none'");
    expect((await fetch(`${origin}/..%2fcli%2fmain.js`)).status).toBe(404);
  });

  it("says what is wrong with its port or its run", async () => {
    const cli = new Cli();
    const { port } = new URL((await open(cli)).origin);
    expect((await cli.start("console", "--port", port).result).stderr).toContain("Choose another with --port.");
    expect((await cli.start("console", "--port", "70000").result).status).toBe(2);
    expect((await cli.start("console", "nonesuch").result).stderr).toContain("There is no run nonesuch.");
  });

  it("stops its runs when it is interrupted, and leaves them ready to resume", async () => {
    const cli = new Cli();
    const running = await open(cli);
    const call = await callsOf(running);
    const document = {
      source: { link: "./in/", startMarker: { name: "ok", wait: "1h" } },
      destination: { link: "./out/" },
    };
    cli.write("in/a.txt", "a");
    const { runId } = await call("start", { document, defaultName: "waits", baseFolder: cli.folder, variables: {} });
    await expect
      .poll(() => call("live", runId), { timeout: 30_000 })
      .toMatchObject({ notice: expect.stringContaining("Waiting") });
    running.process.kill("SIGINT");
    expect(await once(running.process, "exit")).toEqual([0, null]);
    expect((await cli.json("status", runId)).report).toMatchObject({ status: "stopped", resumable: true });
  });

  it("offers every system, with only the options that it takes", () => {
    const { kinds } = forms();
    const kind = (scheme: string) => kinds.find(({ schemes }) => schemes.includes(scheme))!;
    for (const { schemes, source, destination } of SYSTEMS) {
      expect([!!kind(schemes[0]).source, !!kind(schemes[0]).destination]).toEqual([!!source, !!destination]);
    }
    expect(kind("postgres").source).toContain("where");
    expect(kind("postgres").source).not.toContain("path");
    expect(kind("postgres").source).not.toContain("stage");
    expect(kind("postgres").link).not.toContain("endpoint");
    expect(kind("s3").link).toContain("endpoint");
    expect(kind("s3").destination).not.toContain("onConflict");
    expect(kind("https").destination).toBeUndefined();
  });
});
