const LF = Buffer.from("\n");

/**
 * A spreadsheet's empty rows at a file's end are left out when it is read. A last row of NULLs is told from them by
 * having no line break. Each chunk holds whole records.
 */
export async function* markingLastNulls(chunks: AsyncIterable<Buffer>, blankRecord: string): AsyncIterable<Buffer> {
  const ending = Buffer.from(`\n${blankRecord}\n`);
  let owesBreak = false;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    if (owesBreak) yield LF;
    owesBreak = chunk.subarray(-ending.length).equals(ending) || chunk.equals(ending.subarray(1));
    yield owesBreak ? chunk.subarray(0, -1) : chunk;
  }
}
