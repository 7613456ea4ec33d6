import { printable } from "./format.ts";
import type { CommonFlags } from "./session.ts";

/** Prints as it reads, since a list may be longer than memory holds. */
export async function printList<Item>(
  pages: AsyncIterable<Item[]>,
  { json }: CommonFlags,
  describe: (item: Item) => string,
  ifEmpty: string,
): Promise<void> {
  let printed = 0;
  for await (const items of pages) {
    const texts = items.map((item, index) =>
      json ? `${printed + index === 0 ? "[" : ","}\n  ${JSON.stringify(item)}` : `${printable(describe(item))}\n`,
    );
    printed += items.length;
    const failed = await new Promise((resolve) => process.stdout.write(texts.join(""), resolve));
    if (failed) return;
  }
  if (printed === 0) process.stdout.write(json ? "[]\n" : `${ifEmpty}\n`);
  else if (json) process.stdout.write("\n]\n");
}
