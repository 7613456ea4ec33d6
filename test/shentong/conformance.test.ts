import { describeLive } from "../conformance/live.ts";
import { descendantPlace } from "../dws/old-server.ts";

describeLive("SHENTONG", ["source"], (url) => descendantPlace(url, 2003));
