import type { Page, PageRequest } from "../contracts/catalogue.ts";

export const DEFAULT_PAGE_SIZE = 100;

/** `items` are sorted by their keys, which are unique. Going on from a key survives changes to the list. */
export function pageOf<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  { limit = DEFAULT_PAGE_SIZE, after }: PageRequest,
  order: "rising" | "falling" = "rising",
): Page<Item> {
  const follows = (item: Item): boolean => (order === "rising" ? keyOf(item) > after! : keyOf(item) < after!);
  const rest = after === undefined ? items : items.filter(follows);
  return { items: rest.slice(0, limit), next: rest.length > limit ? keyOf(rest[limit - 1]!) : undefined };
}
