// How each kind of cell becomes a BSON value.
import type { Column, LogicalType } from "../../../contracts/schema.ts";
import { textParser, type Parse } from "../../../formats/columnar/parse-text.ts";
import type { Sink } from "../../../formats/columnar/sink.ts";
import { copyValue } from "../../../formats/columnar/vector.ts";
import { parseDecimal } from "./decimals.ts";
import { Type, UUID_SUBTYPE } from "./elements.ts";
import { JsonWriter, Unfit } from "./from-json.ts";

/** As the server calls its types, and `json` for whatever a JSON value spells. */
export type Form =
  "string" | "int" | "long" | "double" | "decimal" | "bool" | "date" | "objectId" | "uuid" | "binData" | "json";

/** Adds a cell's value to the sink, and answers its type. Throws `Unfit`. */
export type WriteValue = (bytes: Buffer, start: number, end: number, view: DataView) => number;

export function formOf(type: LogicalType): Form {
  switch (type.kind) {
    case "integer":
      if (type.bits < (type.unsigned ? 32 : 64)) return "int";
      return type.unsigned && type.bits === 64 ? "decimal" : "long";
    case "year":
      return "int";
    case "timestamp":
    case "instant":
      return "date";
    case "boolean":
      return "bool";
    case "float":
      return "double";
    case "binary":
      return "binData";
    case "decimal":
    case "date":
    case "uuid":
    case "json":
      return type.kind;
    default:
      return "string";
  }
}

export function writerFor(form: Form, { type }: Column, sink: Sink, isExtended: boolean): WriteValue {
  const fixed =
    (bsonType: number, width: number, parse: Parse, problem?: string): WriteValue =>
    (bytes, start, end) => {
      sink.reserve(width);
      const cause = parse(bytes, start, end, sink.view, sink.length);
      if (cause) throw new Unfit(problem ?? cause);
      sink.length += width;
      return bsonType;
    };
  const binary = (subtype: number, hex: string): number => {
    sink.reserve(5 + hex.length);
    const length = sink.bytes.write(hex, sink.length + 5, "hex");
    sink.bytes[sink.bytes.writeInt32LE(length, sink.length)] = subtype;
    sink.length += 5 + length;
    return Type.binary;
  };
  switch (form) {
    case "string":
      return (_, start, end, view) => {
        sink.reserve(end - start + 5);
        sink.view.setInt32(sink.length, end - start + 1, true);
        copyValue(view, start, end, sink.view, sink.length + 4);
        sink.length += end - start + 4;
        sink.bytes[sink.length++] = 0;
        return Type.string;
      };
    case "int":
      return fixed(Type.int32, 4, textParser({ kind: "integer", bytes: 4 }), "is no int32");
    case "long":
      return fixed(Type.int64, 8, textParser({ kind: "integer", bytes: 8 }), "is no int64");
    case "double":
      return fixed(Type.double, 8, textParser({ kind: "float", bytes: 8 }));
    case "decimal":
      return fixed(Type.decimal, 16, parseDecimal);
    case "bool":
      return fixed(Type.boolean, 1, textParser({ kind: "boolean" }));
    case "date": {
      const parse = textParser({ kind: "ticks", digits: 3, utc: type.kind === "instant" });
      return fixed(Type.date, 8, parse, "is no time that a BSON date holds");
    }
    case "uuid":
      return (bytes, start, end) => binary(UUID_SUBTYPE, bytes.toString("latin1", start, end).replaceAll("-", ""));
    case "binData":
      return (bytes, start, end) => binary(0, bytes.toString("latin1", start + 2, end));
    case "objectId":
      return (bytes, start, end) => {
        const text = bytes.toString("latin1", start, end);
        if (!/^[\da-f]{24}$/.test(text))
          throw new Unfit("is not 24 hexadecimal digits in lower case, as an ObjectId is");
        sink.add(Buffer.from(text, "hex"));
        return Type.objectId;
      };
    case "json": {
      const writer = new JsonWriter(sink, isExtended);
      return (bytes, start, end) => writer.write(bytes.toString("utf8", start, end));
    }
  }
}
