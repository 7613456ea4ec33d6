import type { OperationName, Operations } from "./operations.ts";
import { RunService, type Host } from "./run-service.ts";

type Calls = Partial<Record<OperationName, (argument: never) => Promise<unknown>>>;

/** Operations that are all carried out by one function, here or far away. */
export function operationsVia(call: (name: OperationName, argument: never) => Promise<unknown>): Operations {
  return new Proxy({} as Operations, {
    // With a `then`, awaiting this object would call it.
    get: (_, name: OperationName | "then") => (name === "then" ? undefined : (argument: never) => call(name, argument)),
  });
}

/** Every operation, carried out in this process. A plain run loads only the first of the services. */
export function serviceOf(host: Host): Operations {
  const runs = new RunService(host);
  const services: (() => Calls | Promise<Calls>)[] = [
    () => runs,
    async () => (await import("./catalogue/service.ts")).catalogueService(host, runs),
    async () => (await import("./inspect/service.ts")).inspectService(host),
  ];
  return operationsVia(async (name, argument) => {
    for (const load of services) {
      const service = await load();
      if (service[name]) return service[name](argument);
    }
    throw new Error(`No service has the operation ${name}.`);
  });
}
