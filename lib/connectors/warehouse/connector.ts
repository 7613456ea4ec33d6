import type { Connector, OpenFiles, OpenLink } from "../../contracts/connector.ts";
import type { Stage } from "../../job/job.ts";
import { LazySession } from "../sql/lazy-session.ts";
import { WarehouseDestination } from "./destination.ts";
import { WarehouseReadBack } from "./read-back.ts";
import { WarehouseSource } from "./source.ts";
import { StageFolder } from "./stage-folder.ts";
import type { StoredTable, Warehouse, WarehouseSystem } from "./warehouse.ts";

/** Makes a warehouse a source and a destination. */
export function warehouseConnector<Session extends Warehouse<Stored>, Stored extends StoredTable, Plan>(
  system: WarehouseSystem<Session, Stored, Plan>,
): Connector {
  const endsOf = (
    link: OpenLink,
    given: Stage | undefined,
    openFiles: OpenFiles | undefined,
  ): { session: LazySession<Session>; stage?: StageFolder } => {
    const stage = given && new StageFolder(given, system.bucketScheme, openFiles!);
    return { session: new LazySession(() => system.open(link, stage), true), stage };
  };
  return {
    source: (link, job, _memory, openFiles) => new WarehouseSource(endsOf(link, job.source.stage, openFiles), job),
    destination(link, job, journal, openFiles) {
      const { session, stage } = endsOf(link, job.destination.stage, openFiles);
      return new WarehouseDestination(system, { session, stage: stage! }, job, journal);
    },
    readBack: (link, job, openFiles) =>
      Promise.resolve(new WarehouseReadBack(system, endsOf(link, job.destination.stage, openFiles), job)),
  };
}
