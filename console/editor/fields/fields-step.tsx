import { Columns3 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Fold, OptionsForm } from "../../forms/options-form.tsx";
import { asOptions, propertiesOf } from "../../forms/schema.ts";
import { useSetup } from "../../queries.ts";
import { Awaiting, Empty } from "../../ui/states.tsx";
import { useEnd } from "../end.tsx";
import type { FieldsProps, StepProps } from "../step.ts";
import { FieldList } from "./field-list.tsx";
import { TablePicker } from "./table-picker.tsx";
import { usePreview } from "./use-preview.ts";

function OneTable(step: FieldsProps): ReactNode {
  const { preview, ...state } = usePreview(step.document, step.baseFolder, step.table);
  if (!preview) return <Awaiting error={state.error} />;
  if (!preview.copiesFiles) return <FieldList {...state} preview={preview} step={step} />;
  return (
    <Empty icon={Columns3} title="Files are copied byte for byte">
      To map their fields, give the source a format such as csv.
    </Empty>
  );
}

function ManyTables(step: StepProps): ReactNode {
  const [table, setTable] = useState<string>();
  return (
    <>
      <TablePicker source={useEnd("source", step)} table={table} onChoose={setTable} />
      {table !== undefined && <OneTable key={table} {...step} table={table} />}
    </>
  );
}

export function FieldsStep(step: StepProps): ReactNode {
  const { document, change } = step;
  const schema = propertiesOf(useSetup().jobSchema).mapping!;
  if (!document.source || !document.destination) {
    return (
      <Empty icon={Columns3} title="No fields yet">
        Choose a source and a destination first.
      </Empty>
    );
  }
  const isMany = "tables" in asOptions(document.source);
  return (
    <>
      {isMany ? <ManyTables {...step} /> : <OneTable {...step} />}
      <Fold
        title="Mapping rules"
        help="Matching by name or position, letter case, and pairs as text."
        startsOpen={isMany}
      >
        <OptionsForm schema={schema} value={document.mapping} onChange={(mapping) => change({ mapping })} />
      </Fold>
    </>
  );
}
