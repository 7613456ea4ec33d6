import { FerrylineError } from "../../contracts/errors.ts";
import { encodeMessage } from "../../formats/protobuf.ts";

const DEFAULT_NAMESPACE = "default";

export interface TableName {
  namespace: string;
  name: string;
}

/** `TABLE` or `NAMESPACE:TABLE`. */
export function parseName(text: string, namespace: string): TableName {
  const colon = text.indexOf(":");
  const table = { namespace: colon < 0 ? namespace : text.slice(0, colon), name: text.slice(colon + 1) };
  if (/^[\p{L}\d_]+$/u.test(table.namespace) && /^[\p{L}\d_][\p{L}\d_.-]*$/u.test(table.name)) return table;
  throw new FerrylineError(
    "refused",
    `${text} cannot name an HBase table. Write TABLE or NAMESPACE:TABLE, of letters, digits, _ . and -.`,
  );
}

/** As HBase prints it, and as the names of its regions begin. */
export function fullName({ namespace, name }: TableName): string {
  return namespace === DEFAULT_NAMESPACE ? name : `${namespace}:${name}`;
}

export function nameMessage({ namespace, name }: TableName): Uint8Array {
  return encodeMessage({ 1: namespace, 2: name });
}

export function familyOf(field: string): string {
  return field.slice(0, Math.max(field.indexOf(":"), 0));
}
