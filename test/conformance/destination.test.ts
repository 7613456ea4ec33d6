import { PLACES, SERVER_PLACES } from "../support/places.ts";
import { describeDestination } from "./destination-suite.ts";

describeDestination([...PLACES, ...SERVER_PLACES]);
