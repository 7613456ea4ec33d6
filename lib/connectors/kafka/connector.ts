import { logConnector } from "../streams/connector.ts";
import { KafkaLog } from "./log.ts";

export const connector = logConnector((link, source) => new KafkaLog(link, source));
