import { EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import type { MappedField, SourceColumn } from "../../../lib/contracts/inspection.ts";
import { Value } from "../../ui/bits.tsx";

const WHY_HIDDEN = {
  masked: "hidden, since the job masks it",
  excluded: "hidden, since the job excludes it",
  sensitive: "hidden, since it looks sensitive",
};

export function Samples({ of }: { of: SourceColumn | MappedField | undefined }): ReactNode {
  if (of?.hidden)
    return (
      <div className="samples">
        <span className="absent">
          <EyeOff /> {WHY_HIDDEN[of.hidden]}
        </span>
      </div>
    );
  return (
    <div className="samples">
      {of?.samples.map((sample, index) =>
        sample && typeof sample === "object" ? (
          <span key={index} className="bad">
            row rejected
          </span>
        ) : (
          <Value key={index} value={sample} />
        ),
      )}
    </div>
  );
}
