import { PLACES, SERVER_PLACES } from "../support/places.ts";
import { describeSource } from "./source-suite.ts";

describeSource([...PLACES, ...SERVER_PLACES]);
