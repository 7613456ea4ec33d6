import type { FileStore } from "../../contracts/file-store.ts";

/** A store with some of its methods replaced. The rest still act on the store itself. */
export function overriding(store: FileStore, own: Partial<FileStore>): FileStore {
  return new Proxy(store, {
    get(_, name) {
      const member: unknown = Reflect.get(Object.hasOwn(own, name) ? own : store, name);
      return typeof member === "function" ? (member.bind(store) as unknown) : member;
    },
  });
}
