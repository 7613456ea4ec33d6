// Fetches the values of keys, and lays them out as a page.
import { isUtf8 } from "node:buffer";
import type { RedisType, StringForm } from "../../job/systems/redis.ts";
import { areEqual, indexWithin } from "../keyed/bytes.ts";
import { Page } from "../keyed/page.ts";
import type { Connection } from "./connection.ts";
import { Replies, type ErrorReply } from "./resp.ts";
import type { Session } from "./session.ts";

export interface Layout extends StringForm {
  prefix: string;
  type: RedisType;
  /** Whether keys of another type are left out, rather than dirty. */
  isOnlyType: boolean;
  /** Whether a key that expires is dirty. */
  refusesExpiring?: boolean;
  /** The names of a string's values. */
  names: string[];
}

const EXPIRES =
  "the key expires, and its copy would not. Set destination.redis.ttl, or source.redis.dropExpiries: true";

export async function fetchPage(
  session: Session,
  connection: Connection,
  layout: Layout,
  keys: string[],
): Promise<Page> {
  if (keys.length === 0) return new Page(Buffer.alloc(0));
  const head = layout.type === "hash" ? "*2\r\n$7\r\nHGETALL\r\n$" : "*2\r\n$3\r\nGET\r\n$";
  const keyEnds: number[] = [];
  let text = "";
  for (const key of keys) keyEnds.push((text += `${head}${key.length}\r\n${key}\r\n`).length - 2);
  const request = Buffer.from(text, "latin1");
  const [lifetimes, answer] = await Promise.all([
    layout.refusesExpiring
      ? session.all(
          keys.map((key) => ["PTTL", Buffer.from(key, "latin1")]),
          connection,
        )
      : undefined,
    connection.send(keys.length, request),
  ]);

  // The keys come from the request. Its framing, like the answer's, is ASCII.
  const page = new Page(Buffer.concat([answer, request]));
  page.isAllUtf8 = isUtf8(page.bytes);
  const replies = new Replies(page.bytes);
  const prefixLength = Buffer.byteLength(layout.prefix);
  const addValues = layout.type === "hash" ? addFields : stringSplitter(page, layout);
  for (let index = 0; index < keys.length; index++) {
    const end = answer.length + keyEnds[index]!;
    const start = end - keys[index]!.length + prefixLength;
    if (replies.isAtError) {
      const error = replies.next() as ErrorReply;
      if (!error.text.startsWith("WRONGTYPE")) throw session.failure(error);
      if (layout.isOnlyType) continue;
      page.addRow(start, end);
      page.addFlaw(`the key holds no ${layout.type}. Set source.redis.type to leave out keys of other types`);
      continue;
    }
    const length = replies.length();
    // It has expired, or was removed, since it was listed.
    if (length < (layout.type === "hash" ? 1 : 0)) continue;
    page.addRow(start, end);
    addValues(page, replies, length);
    if (lifetimes && (lifetimes[index] as number) >= 0) page.addFlaw(EXPIRES);
  }
  return page;
}

function addFields(page: Page, replies: Replies, length: number): void {
  for (let left = length; left > 0; left -= 2) {
    const nameLength = replies.length();
    const field = page.fieldAt(replies.at, replies.pass(nameLength));
    const valueLength = replies.length();
    page.addCell(field, replies.at, replies.pass(valueLength));
  }
}

function stringSplitter({ names: fields }: Page, { names, valueSeparator, nullText }: Layout): typeof addFields {
  fields.push(...names);
  const separator = Buffer.from(valueSeparator);
  const nothing = nullText === undefined ? undefined : Buffer.from(nullText);
  const mismatch = `the string has not the ${names.length} values of source.redis.columns`;
  return (page, replies, length) => {
    const { bytes } = page;
    let start = replies.at;
    const end = replies.pass(length);
    for (let field = 0; field < names.length; field++) {
      const cut = names.length > 1 ? indexWithin(bytes, start, end, separator) : -1;
      const isLast = field === names.length - 1;
      const stop = cut < 0 || isLast ? end : cut;
      if (!nothing || !areEqual(bytes, start, stop, nothing, 0, nothing.length)) page.addCell(field, start, stop);
      if (cut < 0 !== isLast) return page.addFlaw(mismatch);
      start = stop + separator.length;
    }
  };
}
