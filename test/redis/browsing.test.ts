import { expect, onTestFinished, test, vi } from "vitest";
import { localService } from "../catalogue/service.ts";
import { redisDatabase, redisServer } from "./place.ts";

test("a link is listed without reading values, and checked without listing keys", async () => {
  const [{ client, db }, { port, password }] = [await redisDatabase(), await redisServer()];
  vi.stubEnv("REDIS_PASSWORD", password);
  onTestFinished(() => void vi.unstubAllEnvs());
  const document = { url: `redis://127.0.0.1:${port}/${db}`, password: "${env:REDIS_PASSWORD}" };
  const { operations } = localService();
  expect(await operations.linkTables({ document })).toEqual({ items: [] });
  await client.mset("b:1", "x", "a:1", "y");
  await client.rpush("list:1", "z");
  expect(await operations.linkTables({ document })).toEqual({ items: ["a", "b", "list"] });

  await client.mset(Array.from({ length: 10_001 }, (_, index) => [`p${index}:1`, "x"]).flat());
  await expect(operations.linkTables({ document })).rejects.toThrow("more than 10000 prefixes");
  expect(await operations.checkLink({ document })).toEqual({ reachable: true, error: null });
  vi.stubEnv("REDIS_PASSWORD", "wrong");
  expect(await operations.checkLink({ document })).toMatchObject({ reachable: false });
});
