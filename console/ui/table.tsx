import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from "react";
import type { List } from "../queries.ts";
import { Awaiting, Problem } from "./states.tsx";

const ROW_HEIGHT = 40;

export interface Column<Item> {
  title: string;
  cell: (item: Item) => ReactNode;
  /** Pixels, or a percentage. Columns without one share what is left. */
  width?: number | string;
  look?: "number" | "actions" | "code" | "muted";
}

interface Props<Item> {
  label: string;
  list: List<Item>;
  columns: Column<Item>[];
  /** Keeps a row's state with its item where the list can change. */
  keyOf?: (item: Item) => string;
  empty: ReactNode;
}

/** Renders only the rows in view, and loads the next page as its end comes near. */
export function Table<Item>({ list, empty, ...props }: Props<Item>): ReactNode {
  if (!list.items) return <Awaiting error={list.error} />;
  return (
    <>
      <Problem error={list.error} />
      {list.items.length === 0 && !list.loadMore ? (
        empty
      ) : (
        <Rows {...props} items={list.items} loadMore={list.loadMore} />
      )}
    </>
  );
}

/** The up and down arrows go to the same control of the next row. */
function stepByArrows(event: KeyboardEvent): void {
  const cell = (event.target as HTMLElement).closest("td");
  const row = cell?.parentElement;
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  const control = next?.children[cell!.cellIndex]?.querySelector<HTMLElement>("a, button, input");
  if (!control || (event.target as HTMLElement).closest("dialog")) return;
  event.preventDefault();
  control.focus();
}

function Rows<Item>({
  label,
  items,
  loadMore,
  columns,
  keyOf,
}: Omit<Props<Item>, "list" | "empty"> & Omit<List<Item>, "error"> & { items: Item[] }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const rows = view.getVirtualItems();
  const isNearEnd = (rows.at(-1)?.index ?? 0) >= items.length - 20;
  useEffect(() => {
    if (isNearEnd) loadMore?.();
  });
  return (
    <div className="table" ref={scroller} tabIndex={0} role="region" aria-label={label}>
      <table aria-label={label} aria-rowcount={items.length + 1}>
        <thead>
          <tr>
            {columns.map(({ title, width, look }) => (
              <th key={title} style={{ width }} className={look}>
                <span className={look === "actions" ? "unseen" : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody onKeyDown={stepByArrows}>
          <tr aria-hidden style={{ height: rows[0]?.start ?? 0 }} />
          {rows.map(({ index }) => (
            <tr key={keyOf?.(items[index]!) ?? index} aria-rowindex={index + 2} style={{ height: ROW_HEIGHT }}>
              {columns.map(({ title, cell, look }) => {
                const content = cell(items[index]!);
                return (
                  <td key={title} className={look} title={typeof content === "string" ? content : undefined}>
                    {content}
                  </td>
                );
              })}
            </tr>
          ))}
          <tr aria-hidden style={{ height: view.getTotalSize() - (rows.at(-1)?.end ?? 0) }} />
        </tbody>
      </table>
    </div>
  );
}
