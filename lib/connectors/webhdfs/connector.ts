import type { Connector } from "../../contracts/connector.ts";
import { fileConnector } from "../files/connector.ts";
import { HdfsStore } from "./store.ts";

export const connector: Connector = fileConnector((link) => new HdfsStore(link));
