import { describeLive } from "../conformance/live.ts";
import { descendantPlace } from "./old-server.ts";

describeLive("DWS", ["source", "destination"], (url) => descendantPlace(url, 8000));
