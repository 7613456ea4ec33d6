import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import type { ResultSetHeader } from "mysql2";
import type { Batch } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { sliceBatch } from "../../rows/batch.ts";
import { conditionOf, SqlError, type Culprit } from "../sql/errors.ts";
import { nameList } from "../sql/names.ts";
import { rowWriter, TAB_SEPARATED, VALUES_LIST, type CellStyle } from "../sql/row-text.ts";
import { withReadableFloats } from "./floats.ts";
import type { MysqlSession } from "./session.ts";
import { syntax } from "./syntax.ts";

/** Well below any server's `max_allowed_packet`. */
const PACKET_BYTES = 512 * 1024;

type Input = AsyncIterable<Batch> | Batch[];

export async function load(
  session: MysqlSession,
  table: string,
  columns: (Column | null)[],
  batches: Input,
): Promise<number> {
  try {
    return await (session.connection.allowsInfile ? loadData : insert)(session, table, columns, batches);
  } catch (error) {
    if (conditionOf(error) === "bad-rows") blame(error as SqlError, columns);
    throw error;
  }
}

/** Leaves off the `\x` of binary values and the `+00` of instants. */
function trimming({ type }: Column): CellStyle {
  return { skipStart: type.kind === "binary" ? 2 : 0, skipEnd: type.kind === "instant" ? 3 : 0 };
}

async function loadData(
  session: MysqlSession,
  table: string,
  columns: (Column | null)[],
  batches: Input,
): Promise<number> {
  const assignments: string[] = [];
  const fields = columns.flatMap((column, index) => {
    if (!column) return [];
    const { kind } = column.type;
    if (kind !== "binary" && kind !== "bits") return [syntax.name(column.name)];
    const value = kind === "binary" ? `UNHEX(@v${index})` : `CAST(CONV(@v${index}, 2, 10) AS UNSIGNED)`;
    assignments.push(`${syntax.name(column.name)} = ${value}`);
    return [`@v${index}`];
  });
  const set = assignments.length > 0 ? `SET ${assignments.join(", ")}` : "";
  const write = rowWriter(TAB_SEPARATED, columns, trimming);

  // Whatever file the server asks for, it gets only this.
  const file = new PassThrough();
  const sql = `LOAD DATA LOCAL INFILE 'rows' INTO TABLE ${table} CHARACTER SET utf8mb4 (${fields.join(", ")}) ${set}`;
  const reply = session.run<ResultSetHeader>({ sql, infileStreamFactory: () => file });
  let refusal: Error | undefined;
  reply.catch((error: Error) => file.emit("drain", (refusal = error)));

  let sent = 0;
  for await (const batch of batches) {
    const text = write(withReadableFloats(batch, columns));
    sent += batch.rowCount;
    for (let start = 0; start < text.length; start += PACKET_BYTES) {
      if (!refusal && !file.write(text.subarray(start, start + PACKET_BYTES))) await once(file, "drain");
    }
    if (refusal) throw refusal;
  }
  file.end();
  return exactCount(session, (await reply).result, sent);
}

async function insert(
  session: MysqlSession,
  table: string,
  columns: (Column | null)[],
  batches: Input,
): Promise<number> {
  const names = nameList(
    syntax,
    columns.flatMap((column) => (column ? [column.name] : [])),
  );
  const prefix = `INSERT INTO ${table} (${names}) VALUES `;
  const write = rowWriter(VALUES_LIST, columns, (column) => {
    const { kind } = column.type;
    return { ...trimming(column), open: kind === "binary" ? "X'" : kind === "bits" ? "b'" : "'", close: "'" };
  });

  const send = async (batch: Batch): Promise<number> => {
    const values = write(batch);
    const { packetBytes, link } = session.connection;
    // The server would answer by closing the connection.
    const isTooLarge = Buffer.byteLength(prefix) + values.length + 16 >= packetBytes;
    // MySQL stores halves of surrogate pairs, which a statement's text would replace.
    if (!isTooLarge && isUtf8(values)) {
      const { result } = await session.run<ResultSetHeader>({
        sql: prefix + values.toString("utf8", 0, values.length - 1),
      });
      return exactCount(session, result, batch.rowCount);
    }
    const reason = isTooLarge
      ? `the row is larger than the server's max_allowed_packet of ${packetBytes} bytes. Raise that setting`
      : "the row holds text that is not valid UTF-8";
    if (batch.rowCount === 1) throw new SqlError("refused", link.url, { reason, condition: "bad-rows" });
    const half = batch.rowCount >> 1;
    try {
      return (await send(sliceBatch(batch, 0, half))) + (await send(sliceBatch(batch, half, batch.rowCount)));
    } catch (error) {
      // The server numbers the rows of a statement, which is no longer the batch.
      if (error instanceof SqlError) error.complaint.culprits = [];
      throw error;
    }
  };

  let written = 0;
  for await (const batch of batches) written += await send(withReadableFloats(batch, columns));
  return written;
}

/** `LOAD DATA LOCAL` cuts, clips and skips with only a warning, even in strict mode. */
async function exactCount(
  session: MysqlSession,
  { affectedRows, warningStatus }: ResultSetHeader,
  sent: number,
): Promise<number> {
  if (warningStatus === 0 && affectedRows === sent) return affectedRows;
  const culprits = (await session.query("SHOW WARNINGS")).map((warning) => ({ reason: warning[2]! }));
  const reason = culprits[0]?.reason ?? `the server took ${affectedRows} of ${sent} rows`;
  throw new SqlError("refused", session.connection.link.url, { reason, condition: "bad-rows", culprits });
}

function blame({ complaint }: SqlError, columns: (Column | null)[]): void {
  complaint.culprits = (complaint.culprits ?? [complaint]).map(({ reason }) => culpritOf(reason, columns));
  ({ reason: complaint.reason, column: complaint.column } = culpritOf(complaint.reason, columns));
}

function culpritOf(words: string, columns: (Column | null)[]): Culprit {
  const mentions = (name: string): boolean =>
    [`'${name}'`, `.${name}'`, `.\`${name}\``].some((form) => words.includes(form));
  const number = / at row (\d+)$/.exec(words)?.[1];
  return {
    row: number === undefined ? undefined : Number(number) - 1,
    key: /^Duplicate entry '(.*)' for key '[^']*'$/s.exec(words)?.[1],
    column: columns.findLast((column) => column && mentions(column.name))?.name,
    // The row's number is within one statement, and the table is a work table.
    reason: words.replace(/ at row \d+/, "").replace(/(`\w+`\.)?`?_ferryline_\w+`?\./, ""),
  };
}
