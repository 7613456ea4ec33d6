// Small pieces that many pages show.
import { Search as SearchIcon } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import type { RunStatus } from "../../lib/contracts/report.ts";
import { fromNow } from "../format.ts";

const STATUS_NAMES: Record<RunStatus, string> = {
  new: "Never run",
  pending: "Pending",
  booting: "Planning",
  running: "Running",
  succeeded: "Succeeded",
  failed: "Failed",
  stopped: "Stopped",
};

export function Status({ status }: { status: RunStatus }): ReactNode {
  return <span className={`status ${status}`}>{STATUS_NAMES[status]}</span>;
}

export function When({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {fromNow(time)}
    </time>
  );
}

/** Tells NULL from the text "NULL", and shows the spaces round a text. */
export function Value({ value }: { value: string | null }): ReactNode {
  if (value)
    return (
      <span className="value" title={value}>
        {value}
      </span>
    );
  return <span className="absent">{value === null ? "NULL" : "empty"}</span>;
}

export function Heading({
  title,
  detail,
  children,
}: {
  title: string;
  detail?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <header className="heading">
      <title>{`${title} · Ferryline`}</title>
      <h1 title={title}>{title}</h1>
      <div className="row grow muted">{detail}</div>
      <div className="row">{children}</div>
    </header>
  );
}

/** The key "/" leads here. */
export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const jump = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, select, [contenteditable], dialog"))
        return;
      event.preventDefault();
      input.current!.focus();
    };
    addEventListener("keydown", jump);
    return () => removeEventListener("keydown", jump);
  }, []);
  return (
    <span className="search">
      <SearchIcon />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <kbd aria-hidden>/</kbd>
    </span>
  );
}
