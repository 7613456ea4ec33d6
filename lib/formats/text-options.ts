import type { Notation } from "../contracts/untyped.ts";
import type { TextReading } from "../job/formats/text.ts";
import { bytesOf } from "../job/size.ts";

const DEFAULT_RECORD_LIMIT = "64MB";

export interface RecordLimit {
  bytes: number;
  /** As the job wrote it. */
  text: string;
}

export function recordLimitOf({ maxRecordSize = DEFAULT_RECORD_LIMIT }: TextReading): RecordLimit {
  return {
    bytes: bytesOf(maxRecordSize),
    text: typeof maxRecordSize === "number" ? `${maxRecordSize} bytes` : maxRecordSize,
  };
}

/** For `FileReader.notation`. `shown` is what the file itself suggests. */
export function notationOf(
  options: TextReading,
  shown: Pick<Notation, "comma" | "emptyIsNull">,
): (column: string) => Notation {
  const { decimal, dateOrder, firstYear, inferTypes, dateFormats = {} } = options;
  const patterns = new Map(Object.entries(dateFormats));
  return (column) => ({
    ...shown,
    decimal,
    dateOrder,
    datePattern: patterns.get(column),
    firstYear,
    keepText: inferTypes === false,
  });
}
