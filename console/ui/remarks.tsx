import type { ReactNode } from "react";
import { TONE_ICONS, type Tone } from "./states.tsx";

export function Remarks({ remarks }: { remarks: [Tone, string][] }): ReactNode {
  if (remarks.length === 0) return null;
  return (
    <ul className="remarks">
      {remarks.map(([tone, text], index) => {
        const Icon = TONE_ICONS[tone];
        return (
          <li key={index}>
            <Icon className={tone} role="img" aria-hidden={false} aria-label={tone} /> <span>{text}</span>
          </li>
        );
      })}
    </ul>
  );
}
