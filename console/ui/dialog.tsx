import { X } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";
import { useAction } from "../queries.ts";
import { Button } from "./button.tsx";
import { Problem } from "./states.tsx";

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  onSubmit?: () => void;
  footer?: ReactNode;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, onSubmit, footer, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current!.showModal();
    dialog.current!.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea):enabled")?.focus();
    return () => opener?.focus();
  }, []);
  return (
    <dialog ref={dialog} className={wide ? "wide" : ""} aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <header>
          <h2 id={titleId}>{title}</h2>
          <Button look="quiet" icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack">{children}</div>
        {footer && <footer>{footer}</footer>}
      </form>
    </dialog>
  );
}

interface ConfirmProps extends Pick<Props, "title" | "onClose" | "children"> {
  verb: string;
  work: () => unknown;
}

export function Confirm({ verb, work, children, ...dialog }: ConfirmProps): ReactNode {
  const action = useAction(async () => (await work(), dialog.onClose()));
  const footer = (
    <>
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button look="danger" type="submit" busy={action.isPending}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} footer={footer} onSubmit={action.mutate}>
      <p>{children}</p>
      <Problem error={action.error} />
    </Dialog>
  );
}
