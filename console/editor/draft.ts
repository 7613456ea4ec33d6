import { useState } from "react";
import { parseDocument, stringify } from "yaml";
import type { SavedJob } from "../../lib/contracts/catalogue.ts";
import { keepWrittenDigits } from "../../lib/job/written-digits.ts";
import { asOptions, isOptions, withOptions, type Options } from "../forms/schema.ts";

/** A job while it is edited, both as the forms and as the YAML have it. */
export interface Draft {
  document: Options;
  text: string;
  /** Why the text cannot be read. The document is then that of the last text that could. */
  syntaxError?: string;
  /** The saved job that the edits began from. A new one has no name, and version 0. */
  base: { name?: string; version: number; text: string };
}

type Saved = Pick<SavedJob, "name" | "version" | "document">;

export interface Editing {
  draft: Draft;
  isChanged: boolean;
  /** Undefined takes an option away. */
  change: (options: Options) => void;
  type: (text: string) => void;
  /** Drops the edits, and goes on from this version. */
  reset: (saved?: Saved) => void;
}

const FIRST = ["name", "group", "links", "source", "destination", "mapping"];

/** Edits outlive the editor, so that looking at another page loses nothing. */
const unsaved = new Map<string | undefined, Draft>();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

function textOf(document: Options): string {
  return Object.keys(document).length === 0 ? "" : stringify(document, { lineWidth: 0, aliasDuplicateObjects: false });
}

function pristine({ name, version = 0, ...saved }: Partial<Saved> = {}): Draft {
  const document = asOptions(saved.document);
  const text = textOf(document);
  return { document, text, base: { name, version, text } };
}

function read(text: string): Pick<Draft, "document"> | Pick<Draft, "syntaxError"> {
  const parsed = parseDocument(text);
  const problem = parsed.errors[0] ?? parsed.warnings[0];
  if (problem) return { syntaxError: problem.message.replace(/:?\n.*/s, ".") };
  try {
    keepWrittenDigits(parsed);
    // An alias may make a circle, which no request could carry.
    const document: unknown = JSON.parse(JSON.stringify(parsed.toJS() ?? {}));
    return isOptions(document)
      ? { document }
      : { syntaxError: "A job is a set of options, such as source: and destination:." };
  } catch {
    return { syntaxError: "An alias cannot be resolved. Quote values that begin with *." };
  }
}

export function useDraft(saved: Saved | undefined): Editing {
  const name = saved?.name;
  const [draft, setDraft] = useState(() => unsaved.get(name) ?? pristine(saved));
  const keep = (next: Draft): void => {
    if (next.text === next.base.text) unsaved.delete(name);
    else unsaved.set(name, next);
    setDraft(next);
  };
  return {
    draft,
    isChanged: draft.text !== draft.base.text,
    change(options) {
      const places = Object.fromEntries(FIRST.map((key) => [key, undefined]));
      const document = withOptions({ ...places, ...draft.document }, options);
      keep({ ...draft, document, text: textOf(document), syntaxError: undefined });
    },
    type: (text) => keep({ ...draft, syntaxError: undefined, text, ...read(text) }),
    reset: (next) => keep(pristine(next)),
  };
}
