import type { Connector, OpenLink } from "../../contracts/connector.ts";
import type { FileStore } from "../../contracts/file-store.ts";
import { formatToWrite } from "../../formats/formats.ts";
import { FileDestination } from "./destination.ts";
import { FileSource } from "./source.ts";

/** Makes any file store a source and a destination of rows. */
export function fileConnector(openStore: (link: OpenLink) => FileStore): Connector {
  return {
    source: (link, job) => new FileSource(openStore(link), job.source),
    destination: (link, job, journal) =>
      new FileDestination(openStore(link), formatToWrite(job.destination), job, journal),
    files: openStore,
  };
}
