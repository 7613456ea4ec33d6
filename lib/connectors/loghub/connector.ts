import { logConnector } from "../streams/connector.ts";
import { LogHubLog } from "./log.ts";

export const connector = logConnector((link, source) => new LogHubLog(link, source));
