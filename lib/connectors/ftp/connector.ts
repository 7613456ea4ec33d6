import type { Connector } from "../../contracts/connector.ts";
import { fileConnector } from "../files/connector.ts";
import { RemoteStore } from "../remote/store.ts";
import { FtpSession } from "./session.ts";

export const connector: Connector = fileConnector((link) => new RemoteStore(new FtpSession(link)));
