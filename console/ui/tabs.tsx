import { useId, type KeyboardEvent, type ReactNode } from "react";
import { Boundary } from "./states.tsx";

export interface Tab {
  title: string;
  badge?: ReactNode;
  content: ReactNode;
}

interface Props {
  label: string;
  tabs: (Tab | false)[];
  /** A title. Without a tab of that title, the first is shown. */
  chosen: string | undefined;
  onChoose: (title: string) => void;
  className?: string;
}

export function Tabs({ label, chosen, onChoose, className = "", ...props }: Props): ReactNode {
  const id = useId();
  const tabs = props.tabs.filter((tab) => tab !== false);
  const at = Math.max(
    tabs.findIndex(({ title }) => title === chosen),
    0,
  );
  const step = ({ key, currentTarget }: KeyboardEvent): void => {
    const to = { ArrowLeft: at - 1 + tabs.length, ArrowRight: at + 1, Home: 0, End: tabs.length - 1 }[key];
    if (to === undefined) return;
    onChoose(tabs[to % tabs.length]!.title);
    (currentTarget.children[to % tabs.length] as HTMLElement).focus();
  };
  return (
    <div className={`tabs ${className}`}>
      <div role="tablist" aria-label={label} onKeyDown={step}>
        {tabs.map(({ title, badge }, index) => (
          <button
            key={title}
            id={`${id}-${index}`}
            type="button"
            role="tab"
            aria-selected={index === at}
            tabIndex={index === at ? 0 : -1}
            onClick={() => onChoose(title)}
          >
            {title} {badge !== undefined && <span className="tag">{badge}</span>}
          </button>
        ))}
      </div>
      <div key={tabs[at]!.title} role="tabpanel" aria-labelledby={`${id}-${at}`}>
        <Boundary>{tabs[at]!.content}</Boundary>
      </div>
    </div>
  );
}
