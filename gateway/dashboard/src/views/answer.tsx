import type { AskState } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { APPLIED } from "../answer-words.ts";
import { useChatLink } from "../chat-link.ts";
import { GuardedAction } from "../parts/guarded-action.tsx";

type Decision = "allow" | "deny";

export const decisionOf = (secret: string): Decision | undefined =>
  (["allow", "deny"] as const).find((decision) => secret.startsWith(`${decision}-`));

/**
 * The page behind the Allow and Deny links of a chat message. It needs no login. Chat apps open links to preview them,
 * so it takes a press of the button.
 */
export function AnswerLink({ secret, decision }: { secret: string; decision: Decision }): JSX.Element {
  const lead = `${capital(decision)} what the message that led you here asks for. This cannot be undone.`;
  const { words, usable, press } = useChatLink<{ state: AskState }>(secret);
  const answer = (): Promise<void> =>
    press(({ state }) =>
      state === "applied" ? `${APPLIED[decision]}.` : "Sent, but the work machine has not confirmed it.",
    );
  return (
    <main class="login">
      <img src="icon.svg" alt="" width="56" height="56" />
      <h1>AgentBeacon</h1>
      <p class="lead" role="status">
        {words ?? lead}
      </p>
      {usable && (
        <GuardedAction class="primary" subject={secret} act={answer}>
          {capital(decision)}
        </GuardedAction>
      )}
      <a href="#/">Go to the board</a>
    </main>
  );
}
