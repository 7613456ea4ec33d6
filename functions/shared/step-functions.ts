import { SFNClient } from "@aws-sdk/client-sfn";
import { CLIENT_OPTIONS } from "./client-options.ts";

export const stepFunctions = new SFNClient(CLIENT_OPTIONS);
