import type { ReactNode } from "react";
import { patternFor } from "../../../lib/job/literal.ts";
import { Labelled } from "../../forms/options-form.tsx";
import { asList } from "../../forms/schema.ts";
import { useList, useWhole } from "../../queries.ts";
import { Problem } from "../../ui/states.tsx";
import type { End } from "../end.tsx";

interface Props {
  source: End;
  table: string | undefined;
  onChoose: (table: string | undefined) => void;
}

export function TablePicker({ source, table = "", onChoose }: Props): ReactNode {
  const enabled = source.kind !== undefined;
  const { items = [], error } = useWhole(useList("linkTables", { ...source.place, limit: 1000 }, { enabled }));
  const patterns = new Set(asList(source.options.tables));
  const ticked = items.filter((name) => patterns.has(patternFor(name)));
  return (
    <>
      <Labelled title="Fields of" help="Changes here are for this table alone. The mapping rules apply to every table.">
        {(id) => (
          <select id={id} value={table} onChange={({ target }) => onChoose(target.value || undefined)}>
            <option value="">Choose a table</option>
            {(ticked.length === patterns.size ? ticked : items).map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        )}
      </Labelled>
      <Problem error={error} />
    </>
  );
}
