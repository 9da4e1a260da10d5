import type { JSX } from "preact";
import { undo, useAcknowledgements } from "../acknowledging.ts";
import { GuardedAction } from "./guarded-action.tsx";

/** Offers to take back the latest acknowledgement that has not been sent. */
export function Undo(): JSX.Element {
  const latest = useAcknowledgements().findLast(({ sent }) => !sent);
  return (
    <div class="toast undo" role="status">
      {latest && (
        <>
          <span>
            Acknowledged: <bdi>{latest.what}</bdi>
          </span>
          <GuardedAction subject={JSON.stringify(latest.command)} act={async () => undo(latest)}>
            Undo
          </GuardedAction>
        </>
      )}
    </div>
  );
}
