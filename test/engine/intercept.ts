// Lets a test come between one call of the engine and each thing that it does to a store or a database.
import { AsyncLocalStorage } from "node:async_hooks";
import { LocalStore } from "../../lib/connectors/local/store.ts";
import { MysqlSession } from "../../lib/connectors/mysql/session.ts";
import { MysqlWriter } from "../../lib/connectors/mysql/writer.ts";
import { PostgresSession } from "../../lib/connectors/postgres/session.ts";
import { PostgresWriter } from "../../lib/connectors/postgres/writer.ts";

export interface Effect {
  /** The method and its first argument, such as `put state/…/success.json` or `execute COMMIT`. */
  text: string;
  on: "files" | "database";
  writes: boolean;
}

export type Interceptor = (effect: Effect, proceed: () => Promise<unknown>) => Promise<unknown>;

const current = new AsyncLocalStorage<Interceptor | undefined>();
const READS = ["get", "stat", "query"];

/** A system's tests call this on the methods through which it reaches its server. */
export function wrap(prototype: object, on: Effect["on"], methods: string[]): void {
  const members = prototype as Record<string, (...args: unknown[]) => Promise<unknown>>;
  for (const method of methods) {
    const original = members[method]!;
    members[method] = function (...args) {
      const interceptor = current.getStore();
      if (!interceptor) return original.apply(this, args);
      const text = `${method} ${typeof args[0] === "string" ? args[0] : JSON.stringify(args[0])}`;
      return interceptor({ text, on, writes: !READS.includes(method) }, () => original.apply(this, args));
    };
  }
}

wrap(LocalStore.prototype, "files", ["get", "stat", "put", "remove", "stage", "commit", "abort"]);
for (const { prototype } of [PostgresSession, MysqlSession]) wrap(prototype, "database", ["query", "execute"]);
for (const { prototype } of [PostgresWriter, MysqlWriter]) wrap(prototype, "database", ["load"]);

export function intercepted<T>(interceptor: Interceptor | undefined, work: () => Promise<T>): Promise<T> {
  return current.run(interceptor, work);
}

/** Starts `work` and answers once it stands just before the first effect that matches, with a way to let it finish. */
export async function frozenAt<T>(pattern: RegExp, work: () => Promise<T>): Promise<() => Promise<T>> {
  const [arrival, thaw] = [gate(), gate()];
  const result = intercepted(async ({ text }, proceed) => {
    if (!arrival.isOpen && pattern.test(text)) {
      arrival.open();
      await thaw.opened;
    }
    return proceed();
  }, work);
  await Promise.race([arrival.opened, result]);
  if (!arrival.isOpen) throw new Error(`Nothing matched ${pattern}.`);
  return () => (thaw.open(), result);
}

export function gate(): { isOpen: boolean; opened: Promise<void>; open(): void } {
  let resolve!: () => void;
  const self = {
    isOpen: false,
    opened: new Promise<void>((given) => (resolve = given)),
    open() {
      self.isOpen = true;
      resolve();
    },
  };
  return self;
}
