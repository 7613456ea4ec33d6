import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

interface Props extends ComponentProps<"button"> {
  look?: "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  /** For a button that shows only its icon. */
  label?: string;
  busy?: boolean;
}

/** A busy button is not `disabled`, which would take the keyboard's focus from it. */
export function Button({ look, icon: Icon, label, busy, children, onClick, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      className={`button ${look ?? ""} ${children ? "" : "icon"}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}
