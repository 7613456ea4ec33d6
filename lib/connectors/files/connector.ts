import type { Connector, OpenLink } from "../../contracts/connector.ts";
import type { FileStore } from "../../contracts/file-store.ts";
import { keyOf } from "../../formats/encryption/keys.ts";
import { formatToWrite } from "../../formats/formats.ts";
import type { Job, SecretReference } from "../../job/job.ts";
import { HudiSource } from "../hudi/source.ts";
import { CopyDestination } from "./copy/destination.ts";
import { filesOfSplit as filesOfPack } from "./copy/packs.ts";
import { copyReadBack } from "./copy/read-back.ts";
import { CopySource } from "./copy/source.ts";
import { decrypting } from "./decrypting.ts";
import { FileDestination } from "./destination.ts";
import { encrypting } from "./encrypting.ts";
import type { Catalogue } from "./export/catalogue.ts";
import { SelectedSource, type FileReading } from "./selecting/selected-source.ts";
import { FileSource } from "./source.ts";
import { filesOfSplit } from "./splits.ts";

/** Makes any file store a source and a destination, of rows and of whole files. */
export function fileConnector(openStore: (link: OpenLink) => FileStore): Connector {
  const destination: Connector["destination"] = (link, job, journal) => {
    const { format, encrypt, kmsKey } = job.destination;
    const store = openStore(link);
    if (kmsKey !== undefined) store.useKmsKey!(kmsKey);
    const key = encrypt && lazyKey(link, "destination.encrypt", encrypt.key);
    if (format === "binary") return new CopyDestination(store, job, journal, key);
    const openCatalogue = async (): Promise<Catalogue> =>
      new (await import("../glue/catalogue.ts")).GlueCatalogue(store, link, job.destination);
    const shown = key ? encrypting(store, key) : store;
    return new FileDestination(
      shown,
      formatToWrite(job.destination),
      job,
      journal,
      job.destination.layout?.glue && openCatalogue,
    );
  };
  return {
    source(link, job, memory, openFiles) {
      const { paths, list, startMarker, onlyNew, snapshot, md5Suffix } = job.source;
      const [store, reading] = [openStore(link), readingOf(link, job)];
      if (!(paths ?? list ?? startMarker ?? onlyNew ?? snapshot ?? md5Suffix)) return reading.open(reading.show(store));
      return new SelectedSource(store, job, reading, { memory, openFiles: openFiles! });
    },
    destination,
    async readBack(link, job) {
      if (job.destination.format === "binary") return copyReadBack((journal) => destination(link, job, journal));
      const [store, { encrypt }] = [openStore(link), job.destination];
      const shown = encrypt ? decrypting(store, { key: lazyKey(link, "destination.encrypt", encrypt.key) }) : store;
      return new (await import("./read-back.ts")).FileReadBack(shown, job);
    },
    files: openStore,
  };
}

function readingOf(link: OpenLink, job: Job): FileReading {
  const { format, decrypt } = job.source;
  const decryption = decrypt && {
    key: lazyKey(link, "source.decrypt", decrypt.key),
    iv: decrypt.iv,
    readsEmptyFiles: format === "binary",
  };
  const show = (store: FileStore): FileStore => (decryption ? decrypting(store, decryption) : store);
  if (format === "binary") {
    return { show, open: (store, selection) => new CopySource(store, job, selection), filesOf: filesOfPack };
  }
  return {
    show,
    open: (store, selection) =>
      format === "hudi" ? new HudiSource(store, job.source) : new FileSource(store, job.source, selection),
    filesOf: (split) => filesOfSplit(split).filter(({ start }) => start === 0),
  };
}

/** Looked up on first use, so that a run can be discarded without it. */
function lazyKey(link: OpenLink, option: string, reference: SecretReference): () => Promise<Buffer> {
  let key: Promise<Buffer> | undefined;
  return () => (key ??= link.readKey!(reference).then((secret) => keyOf(option, secret)));
}
