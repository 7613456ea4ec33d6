import { PlugZap } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { SavedLink } from "../../lib/contracts/catalogue.ts";
import { Labelled, OptionsForm } from "../forms/options-form.tsx";
import { asOptions, withOptions, type Options } from "../forms/schema.ts";
import { useAction, useSetup } from "../queries.ts";
import { call } from "../server.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice, Problem } from "../ui/states.tsx";
import { kindOf, urlOf } from "./kinds.ts";

const BY_REFERENCE = "A reference, never the password itself: `${env:NAME}` reads it from the environment.";

interface Props {
  /** Absent for a new link. */
  saved?: SavedLink;
  onSaved?: (name: string, document: unknown) => void;
  onClose: () => void;
}

export function LinkDialog({ saved, onSaved, onClose }: Props): ReactNode {
  const { kinds, linkSchema, baseFolder, stack } = useSetup();
  const [name, setName] = useState(saved?.name ?? "");
  const [document, setDocument] = useState<Options>(asOptions(saved?.document));
  const [chosen, setChosen] = useState((saved && kindOf(kinds, saved.document)) ?? kinds[0]!);
  const url = urlOf(document);
  const kind = (url.includes("://") && kindOf(kinds, url)) || chosen;

  const test = useAction(() => call("checkLink", { document, baseFolder }));
  const save = useAction(async () => {
    await call("saveLink", { name, document, baseFolder, ifVersion: saved?.version ?? 0 });
    onSaved?.(name, document);
    onClose();
  });
  const change = (next: Options | undefined): void => {
    setDocument(next ?? {});
    test.reset();
    save.reset();
  };
  const chooseKind = (title: string): void => {
    setChosen(kinds.find((each) => each.title === title)!);
    change({});
  };
  // A stack has no environment of the user's, so there a password can only be a secret's name.
  const shows = (option: string): boolean =>
    option !== "url" &&
    (option in document || option === "readOnly" || (kind.link.includes(option) && !(stack && option === "password")));
  const schema = {
    ...linkSchema,
    properties: { ...linkSchema.properties, password: { type: "string", description: BY_REFERENCE } as const },
  };

  const footer = (
    <>
      <div className="grow">
        <Problem error={save.error ?? test.error} />
        {test.data && !save.error && (
          <Notice tone={test.data.reachable ? "good" : "bad"}>{test.data.error ?? "Connected."}</Notice>
        )}
      </div>
      <Button icon={PlugZap} busy={test.isPending} disabled={!url} onClick={() => (save.reset(), test.mutate())}>
        Test
      </Button>
      <Button look="primary" type="submit" busy={save.isPending} disabled={!url || !name}>
        Save link
      </Button>
    </>
  );
  return (
    <Dialog
      wide
      title={saved ? `Edit ${saved.name}` : "New link"}
      footer={footer}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <div className="options">
        <Labelled title="Name" help="What jobs call it.">
          {(id) => (
            <input
              id={id}
              autoComplete="off"
              disabled={saved !== undefined}
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
          )}
        </Labelled>
        <Labelled title="Kind" help={kind.untried ? "This connector has not been tried on a real server." : undefined}>
          {(id) => (
            <select id={id} value={kind.title} onChange={(event) => chooseKind(event.target.value)}>
              {(["database", "files"] as const).map((family) => (
                <optgroup key={family} label={family === "files" ? "File stores" : "Databases and services"}>
                  {kinds
                    .filter((each) => each.family === family)
                    .map(({ title }) => (
                      <option key={title}>{title}</option>
                    ))}
                </optgroup>
              ))}
            </select>
          )}
        </Labelled>
      </div>
      <Labelled title="URL">
        {(id) => (
          <input
            id={id}
            className="code"
            autoComplete="off"
            spellCheck={false}
            placeholder={kind.exampleUrl}
            value={url}
            onChange={(event) => change(withOptions(document, { url: event.target.value }))}
          />
        )}
      </Labelled>
      <OptionsForm schema={schema} shows={shows} value={document} onChange={change} />
    </Dialog>
  );
}
