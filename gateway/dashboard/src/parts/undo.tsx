import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { undo, useAcknowledgements } from "../acknowledging.ts";
import { GuardedAction } from "./guarded-action.tsx";

/** Offers to take back the latest acknowledgement that has not been sent. */
export function Undo(): JSX.Element {
  const latest = useAcknowledgements().findLast(({ sent }) => !sent);
  // The button is too many presses of Tab away to be reached in time.
  useLayoutEffect(() => {
    function undoByKey({ key, ctrlKey, metaKey, target }: KeyboardEvent): void {
      const typing = (target as Element).matches("input, textarea");
      if (latest && key === "z" && (ctrlKey || metaKey) && !typing) undo(latest);
    }
    addEventListener("keydown", undoByKey);
    return () => removeEventListener("keydown", undoByKey);
  }, [latest]);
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
