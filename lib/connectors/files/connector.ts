import type { Connector, OpenLink } from "../../contracts/connector.ts";
import type { FileStore } from "../../contracts/file-store.ts";
import { keyOf } from "../../formats/encryption/keys.ts";
import { formatToWrite } from "../../formats/formats.ts";
import type { SecretReference } from "../../job/job.ts";
import { CopyDestination } from "./copy/destination.ts";
import { CopySource } from "./copy/source.ts";
import { decrypting } from "./decrypting.ts";
import { FileDestination } from "./destination.ts";
import { FileSource } from "./source.ts";

/** Makes any file store a source and a destination, of rows and of whole files. */
export function fileConnector(openStore: (link: OpenLink) => FileStore): Connector {
  return {
    source(link, job) {
      const { format, decrypt } = job.source;
      let store = openStore(link);
      if (decrypt) store = decrypting(store, { key: lazyKey(link, "source.decrypt", decrypt.key), iv: decrypt.iv });
      return format === "binary" ? new CopySource(store, job) : new FileSource(store, job.source);
    },
    destination(link, job, journal) {
      const { format, encrypt, kmsKey } = job.destination;
      const store = openStore(link);
      if (kmsKey !== undefined) store.useKmsKey!(kmsKey);
      const key = encrypt && lazyKey(link, "destination.encrypt", encrypt.key);
      if (format === "binary") return new CopyDestination(store, job, journal, key);
      return new FileDestination(store, formatToWrite(job.destination), job, journal);
    },
    readBack: async (link, job) => new (await import("./read-back.ts")).FileReadBack(openStore(link), job),
    files: openStore,
  };
}

/** Looked up on first use, so that a run can be discarded without it. */
function lazyKey(link: OpenLink, option: string, reference: SecretReference): () => Promise<Buffer> {
  let key: Promise<Buffer> | undefined;
  return () => (key ??= link.readKey!(reference).then((secret) => keyOf(option, secret)));
}
