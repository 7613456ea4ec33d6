import type { LogicalType } from "../../contracts/schema.ts";
import { ensure } from "../columnar/errors.ts";
import { typeOf } from "../columnar/shapes.ts";
import type { Shape } from "../columnar/vector.ts";
import type { Message } from "../protobuf.ts";
import { KINDS, TYPE, type Kind } from "./specification.ts";

const MOST_DIGITS = 38;

/** A column, or a part of a nested one. */
export interface Field {
  /** Its streams have this number. */
  id: number;
  name: string;
  kind: Kind;
  children: Field[];
  type: LogicalType;
  /** A nested value is JSON text. */
  shape: Shape;
}

/** Types are listed parents first, so each must be named exactly when its turn has come. */
export function rootOf(types: Message[], mostDepth: number, tooDeep: () => Error): Field {
  let next = 0;
  const visit = (id: number, name: string, depth: number): Field => {
    ensure(id === next++ && id < types.length, "its types do not form a tree");
    if (depth > mostDepth) throw tooDeep();
    const message = types[id]!;
    const kind = KINDS[message.number(TYPE.kind)];
    ensure(kind !== undefined, `${name} has an unknown type`);
    const names = message.texts(TYPE.names);
    const children = message
      .numbers(TYPE.subtypes)
      .map((child, index) => visit(child, names[index] ?? name, depth + 1));
    const wanted = { array: 1, map: 2, struct: names.length, union: children.length }[kind as string] ?? 0;
    ensure(children.length === wanted, `${name} has the wrong number of parts`);
    return { id, name, kind, children, ...meaningOf(kind, message) };
  };
  const root = visit(0, "value", 0);
  ensure(next === types.length, "its types do not form a tree");
  return root;
}

export function isNested({ kind }: Field): boolean {
  return kind === "array" || kind === "map" || kind === "struct" || kind === "union";
}

function meaningOf(kind: Kind, message: Message): Pick<Field, "type" | "shape"> {
  const plainly = (shape: Shape): Pick<Field, "type" | "shape"> => ({ type: typeOf(shape), shape });
  switch (kind) {
    case "boolean":
    case "date":
    case "binary":
      return plainly({ kind });
    case "tinyint":
      return { type: { kind: "integer", bits: 8 }, shape: { kind: "integer", bytes: 4 } };
    case "smallint":
    case "int":
      return { type: { kind: "integer", bits: kind === "int" ? 32 : 16 }, shape: { kind: "integer", bytes: 8 } };
    case "bigint":
      return plainly({ kind: "integer", bytes: 8 });
    case "float":
    case "double":
      return plainly({ kind: "float", bytes: kind === "float" ? 4 : 8 });
    case "timestamp":
    case "instant":
      return plainly({ kind: "seconds", utc: kind === "instant" });
    case "decimal": {
      const [precision, scale] = [message.number(TYPE.precision), message.number(TYPE.scale)];
      // In Hive 0.11, each value had a scale of its own.
      if (precision === 0) return { type: { kind: "decimal" }, shape: { kind: "text" } };
      ensure(scale <= precision && precision <= MOST_DIGITS, "a decimal has an impossible size");
      return plainly({ kind: "decimal", bytes: 16, precision, scale });
    }
    // Writers do not all keep to a declared length.
    case "string":
    case "varchar":
      return plainly({ kind: "text" });
    case "char":
      return { type: { kind: "text", padded: true }, shape: { kind: "text" } };
    default:
      return { type: { kind: "json", storage: "text" }, shape: { kind: "text" } };
  }
}
