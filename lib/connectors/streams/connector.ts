import type { Connector, OpenLink } from "../../contracts/connector.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { SourceOptions } from "../../job/job.ts";
import type { Log } from "./log.ts";
import { LogSource } from "./source.ts";

export function logConnector(open: (link: OpenLink, source: SourceOptions) => Log): Connector {
  const refuse = ({ url }: OpenLink): never => {
    throw new FerrylineError("invalid", `${url} can only be read. Write to another link.`);
  };
  return {
    source: (link, { source }, memory) => new LogSource(open(link, source), source, memory),
    destination: refuse,
    readBack: refuse,
  };
}
