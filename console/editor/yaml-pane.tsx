import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import { useCall, useSettled } from "../queries.ts";
import { Notice } from "../ui/states.tsx";
import type { Editing } from "./draft.ts";

const fromForms = Annotation.define<true>();

/** Only the part that differs, so that the view and the undo history stay in place. */
function changeBetween(before: string, after: string): { from: number; to: number; insert: string } {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

export function YamlPane({
  editing: { draft, type },
  baseFolder,
}: {
  editing: Editing;
  baseFolder: string;
}): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const onType = useEffectEvent(type);
  useEffect(() => {
    view.current = new EditorView({
      parent: parent.current!,
      doc: draft.text,
      extensions: [
        lineNumbers(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        yaml(),
        syntaxHighlighting(classHighlighter),
        placeholder("The forms write the job here. You can also type or paste it."),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Job as YAML" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromForms))) onType(state.doc.toString());
        }),
      ],
    });
    return () => view.current!.destroy();
  }, []);
  useEffect(() => {
    const shown = view.current!.state.doc.toString();
    if (shown !== draft.text)
      view.current!.dispatch({ changes: changeBetween(shown, draft.text), annotations: fromForms.of(true) });
  }, [draft.text]);

  const document = useSettled(draft.document);
  const hasEnds = "source" in document && "destination" in document;
  const { data: mistake } = useCall("mistake", { document, baseFolder }, { enabled: hasEnds, smooth: true });
  return (
    <aside className="yaml" aria-label="YAML">
      <h2>YAML</h2>
      <div ref={parent} className="yaml-text" />
      {draft.syntaxError ? (
        <Notice tone="bad">{draft.syntaxError} The forms wait until it is mended.</Notice>
      ) : !hasEnds ? (
        <Notice tone="info">A job needs a source and a destination.</Notice>
      ) : (
        mistake !== undefined && <Notice tone={mistake ? "warning" : "good"}>{mistake ?? "The job is valid."}</Notice>
      )}
    </aside>
  );
}
