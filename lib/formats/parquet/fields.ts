import type { SchemaElement } from "hyparquet";
import { ensure } from "../columnar/errors.ts";

/** A node of a file's schema. */
export interface Field {
  element: SchemaElement;
  children: Field[];
  /** A value's definition level is at least this where the field is there. */
  definition: number;
  /** How many of the field and its ancestors repeat. */
  repetition: number;
}

/** The file's columns. Its schema lists the nodes depth first. */
export function fieldsOf(schema: SchemaElement[], maxDepth: number, tooDeep: () => Error): Field[] {
  let next = 1;
  const childrenOf = (parent: Omit<Field, "children">, depth: number): Field[] => {
    const count = parent.element.num_children ?? 0;
    ensure(count >= 0 && next + count <= schema.length, "its schema is cut short");
    if (depth > maxDepth) throw tooDeep();
    return Array.from({ length: count }, () => {
      const element = schema[next++]!;
      ensure(typeof element.name === "string" && (element.num_children || element.type), "a field has no name or type");
      const field = {
        element,
        definition: parent.definition + (element.repetition_type === "REQUIRED" ? 0 : 1),
        repetition: parent.repetition + (isRepeated({ element }) ? 1 : 0),
      };
      return { ...field, children: childrenOf(field, depth + 1) };
    });
  };
  const fields = childrenOf({ element: schema[0]!, definition: 0, repetition: 0 }, 0);
  ensure(next === schema.length && fields.length > 0, "its schema has no columns, or fields that belong to none");
  return fields;
}

export function isRepeated({ element }: Pick<Field, "element">): boolean {
  return element.repetition_type === "REPEATED";
}

export function isNested(field: Field): boolean {
  return field.children.length > 0 || isRepeated(field);
}

/** The fields that have values, in the order of a row group's chunks. */
export function leavesOf(field: Field): Field[] {
  return field.children.length > 0 ? field.children.flatMap(leavesOf) : [field];
}
