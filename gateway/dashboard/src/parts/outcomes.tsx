import type { JSX } from "preact";
import { dismiss, type Outcome, outcomes } from "../answering.ts";
import { Icon, type IconName } from "./icon.tsx";

const ICONS: Readonly<Record<Outcome["stage"], IconName>> = {
  sending: "waiting",
  sent: "waiting",
  applied: "completed",
  late: "needs_attention",
  failed: "needs_attention",
};

/** What became of this page's answers. It stands apart from the rows, since an answer moves or removes its row. */
export function Outcomes(): JSX.Element {
  return (
    <div role="status" aria-atomic="false">
      {outcomes.use().map((outcome) => (
        <div key={outcome.id} class="toast outcome" data-outcome={outcome.id}>
          <Icon name={ICONS[outcome.stage]} />
          <p>
            <strong>{outcome.words}</strong> <bdi>{outcome.title}</bdi>
          </p>
          {outcome.stage !== "sending" && (
            <button type="button" class="button" onClick={() => dismiss(outcome)}>
              Close
            </button>
          )}
        </div>
      ))}
    </div>
  );
}
