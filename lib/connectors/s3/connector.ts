import type { Connector } from "../../contracts/connector.ts";
import { fileConnector } from "../files/connector.ts";
import { S3Store } from "./store.ts";

export const connector: Connector = fileConnector(
  (link) => new S3Store({ ...link, bucket: new URL(link.url).hostname }),
);
