import type { Connector } from "../../contracts/connector.ts";
import { fileConnector } from "../files/connector.ts";
import { HttpStore } from "./store.ts";

export const connector: Connector = fileConnector((link) => new HttpStore(link));
