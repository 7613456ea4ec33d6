import { isUtf8 } from "node:buffer";
import type { Column, LogicalType } from "../../contracts/schema.ts";
import type { KAFKA_METADATA } from "../../job/systems/kafka.ts";
import { headersOf, keyOf, valueOf, type Message } from "./records.ts";

export type Part = (typeof KAFKA_METADATA)[number] | "value";

export interface PartColumn {
  column: Column;
  textOf(message: Message, partition: number): string | null;
  /** Set where some messages have no such text. */
  fits?(message: Message): boolean;
}

const YEAR_10000 = Date.UTC(10_000, 0);

export function partColumn(part: Part, asText: boolean): PartColumn {
  const column = (type: LogicalType, nullable: boolean): Column => ({ name: `_${part}`, type, nullable });
  switch (part) {
    case "partition":
      return { column: column({ kind: "integer", bits: 32 }, false), textOf: (_, partition) => String(partition) };
    case "offset":
      return { column: column({ kind: "integer", bits: 64 }, false), textOf: ({ offset }) => String(offset) };
    case "timestamp":
      return {
        column: column({ kind: "instant", precision: 3 }, true),
        textOf: ({ timestamp }) =>
          timestamp < 0 ? null : new Date(timestamp).toISOString().replace("T", " ").replace("Z", "+00"),
        fits: ({ timestamp }) => timestamp < YEAR_10000,
      };
    case "headers":
      return { column: column({ kind: "json", storage: "text" }, false), textOf: headersAsJson };
    default: {
      const bytesOf = part === "key" ? keyOf : valueOf;
      if (!asText) return { column: column({ kind: "binary" }, true), textOf: (message) => hexOf(bytesOf(message)) };
      return {
        column: column({ kind: "text" }, true),
        textOf: (message) => bytesOf(message)?.toString() ?? null,
        fits: (message) => isUtf8(bytesOf(message) ?? Buffer.alloc(0)),
      };
    }
  }
}

function hexOf(bytes: Buffer | null): string | null {
  return bytes && `\\x${bytes.toString("hex")}`;
}

/** A list, since names may repeat. */
function headersAsJson(message: Message): string {
  const headers = headersOf(message).map(([name, value]) =>
    value && (!isUtf8(value) || value.includes(0))
      ? { name, hex: value.toString("hex") }
      : { name, value: value?.toString() ?? null },
  );
  return JSON.stringify(headers);
}
