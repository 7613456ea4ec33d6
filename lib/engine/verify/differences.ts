import type { Difference, Values } from "../../contracts/verification.ts";
import type { FoundCell } from "./folds.ts";
import type { Lead } from "./matcher.ts";
import type { Pairing } from "./pairing.ts";

const HIDDEN = "(hidden)";
const MOST_COLUMNS = 50;
const SHOWN_CHARACTERS = 120;
const CHARACTERS_BEFORE_A_CHANGE = 40;

/** Undefined when the rows were not found again, because a side changed meanwhile. */
export function describeLead(
  { columns, keyLength }: Pairing,
  { kind, times }: Lead,
  source: FoundCell[] | undefined,
  destination: FoundCell[] | undefined,
): Difference | undefined {
  const cells = source ?? destination;
  if (!cells) return undefined;
  const valuesOf = (count: number): Values =>
    Object.fromEntries(columns.slice(0, count).map(({ name }, index) => [name, shown(cells[index]!)]));
  const difference: Difference = {
    kind,
    ...(keyLength > 0 ? { key: valuesOf(keyLength) } : { row: valuesOf(MOST_COLUMNS) }),
    ...(times > 1 && { times }),
  };
  if (!source || !destination) return difference;

  const changes = columns.flatMap(({ name }, index) => {
    const [ours, theirs] = [source[index]!, destination[index]!];
    if (ours.hash === theirs.hash) return [];
    const from = windowStart(ours.text ?? "", theirs.text ?? "");
    return [{ name, source: shown(ours, from), destination: shown(theirs, from) }];
  });
  return { ...difference, columns: changes.slice(0, MOST_COLUMNS) };
}

/** Long values are shown from a little before the place where they part. */
function windowStart(a: string, b: string): number {
  if (Math.max(a.length, b.length) <= SHOWN_CHARACTERS) return 0;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return Math.max(same - CHARACTERS_BEFORE_A_CHANGE, 0);
}

function shown({ text = HIDDEN }: FoundCell, from = 0): string | null {
  if (text === null) return null;
  const end = from + SHOWN_CHARACTERS;
  // A cut may fall inside a surrogate pair.
  return `${from > 0 ? "…" : ""}${text.slice(from, end).replace(/\p{Cs}/gu, "")}${end < text.length ? "…" : ""}`;
}
