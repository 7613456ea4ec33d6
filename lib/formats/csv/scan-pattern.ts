import { isUtf8 } from "node:buffer";
import { NULL_CELL } from "../../contracts/rows.ts";
import type { Dialect } from "./dialect.ts";
import { endOfLine, isLineWhole, lineEndLength, lineEndOf } from "./line-ends.ts";
import { ScanBuilder } from "./scan-builder.ts";
import type { Scan } from "./scan.ts";

/** Matches only a whole line, so that no part of one is dropped unseen. */
export function linePattern(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`, "ds");
}

/** One for each group; empty where it has none. */
export function groupNames(pattern: string): string[] {
  // Escapes and classes are matched only to be passed over.
  const tokens = pattern.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|(\((?:\?<(?![=!])([^>]+)>|(?!\?)))/gs);
  return [...tokens].flatMap(([, group, name = ""]) => (group ? [name] : []));
}

/** `scan`, for lines whose fields are a pattern's groups. A group that matches nothing is NULL. */
export function scanPattern(chunks: Buffer[], dialect: Dialect, columnCount: number, isLast: boolean): Scan {
  const bytes = Buffer.concat(chunks);
  const builder = new ScanBuilder(bytes, columnCount);
  const lineEnd = lineEndOf(dialect);
  while (builder.consumed < bytes.length) {
    const start = builder.consumed;
    const end = endOfLine(bytes, start, lineEnd);
    if (!isLast && !isLineWhole(bytes, end, lineEnd)) break;
    const line = bytes.toString("utf8", start, end);
    const isAscii = line.length === end - start;
    const byteAt = (index: number): number => start + (isAscii ? index : Buffer.byteLength(line.slice(0, index)));
    const groups = line === "" ? undefined : dialect.pattern!.exec(line)?.indices!.slice(1);
    const fields = groups?.map((group = [0, 0]) => group.map(byteAt) as [number, number]);
    // A pattern counts in halves of the rarer characters, and may cut one in two.
    const matches = fields && (isAscii || fields.every(([from, to]) => isUtf8(bytes.subarray(from, to))));
    if (matches) for (const [from, to] of fields) builder.addField(from === to ? NULL_CELL : from, to);
    const flaw = isUtf8(bytes.subarray(start, end)) ? "no-match" : "not-utf8";
    builder.endRecord(end, end + lineEndLength(bytes, end, lineEnd), matches ? undefined : flaw);
  }
  return builder.finish();
}
