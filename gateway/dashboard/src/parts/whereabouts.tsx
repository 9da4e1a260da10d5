import type { Session } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

/** The folder that a session works in, and the command that reopens it. */
export function Whereabouts({ session: { folder, resume } }: { session: Session }): JSX.Element | null {
  const command = useRef<HTMLElement>(null);
  const [label, setLabel] = useState("Copy");
  function copy(): void {
    // navigator.clipboard exists only over HTTPS, which a gateway at home rarely has.
    getSelection()?.selectAllChildren(command.current as HTMLElement);
    setLabel(document.execCommand("copy") ? "Copied" : "Selected");
  }
  if (!folder && !resume) return null;
  return (
    <dl class="whereabouts">
      {folder && (
        <>
          <dt>Folder</dt>
          <dd>
            <code>{folder}</code>
          </dd>
        </>
      )}
      {resume && (
        <>
          <dt>Resume</dt>
          <dd>
            <code ref={command}>{resume}</code>
            <button type="button" class="button" aria-live="polite" onClick={copy} onBlur={() => setLabel("Copy")}>
              {label}
            </button>
          </dd>
        </>
      )}
    </dl>
  );
}
