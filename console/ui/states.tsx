import { CircleAlert, CircleCheck, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";

export type Tone = "good" | "info" | "warning" | "bad";

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  good: CircleCheck,
  info: Info,
  warning: TriangleAlert,
  bad: CircleAlert,
};

export function Notice({
  tone,
  children,
  actions,
}: {
  tone: Tone;
  children: ReactNode;
  actions?: ReactNode;
}): ReactNode {
  const Icon = TONE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
      {actions}
    </div>
  );
}

export function Problem({ error, actions }: { error: Error | null | undefined; actions?: ReactNode }): ReactNode {
  return (
    error && (
      <Notice tone="bad" actions={actions}>
        {error.message}
      </Notice>
    )
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }): ReactNode {
  return (
    <p className="loading" role="status">
      <LoaderCircle className="spin" /> {children}
    </p>
  );
}

/** In place of an answer that has not come. */
export function Awaiting({ error }: { error: Error | null }): ReactNode {
  return error ? <Problem error={error} /> : <Loading />;
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  actions?: ReactNode;
}

export function Empty({ icon: Icon, title, children, actions }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

/** Keeps a fault in one part from blanking the page, and with it unsaved work. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Notice tone="bad">This part cannot be shown: {error.message}</Notice> : this.props.children;
  }
}
