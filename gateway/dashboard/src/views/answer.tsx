import { type AskState, codeOf, messageOf } from "@agentbeacon/contract";
import { capital } from "@agentbeacon/contract/wording";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { APPLIED } from "../answer-words.ts";
import { post } from "../api.ts";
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
  const [{ words, over }, setOutcome] = useState({ words: lead, over: false });
  async function answer(): Promise<void> {
    setOutcome({ words: "Sending…", over: false });
    try {
      const { state } = await post<{ state: AskState }>(`actions/${encodeURIComponent(secret)}`);
      const unconfirmed = "Sent, but the work machine has not confirmed it.";
      setOutcome({ words: state === "applied" ? `${APPLIED[decision]}.` : unconfirmed, over: true });
    } catch (error) {
      setOutcome({ words: messageOf(error), over: ["conflict", "not_found"].includes(codeOf(error) ?? "") });
    }
  }
  return (
    <main class="login">
      <img src="icon.svg" alt="" width="56" height="56" />
      <h1>AgentBeacon</h1>
      <p class="lead" role="status">
        {words}
      </p>
      {!over && (
        <GuardedAction class="primary" subject={secret} act={answer}>
          {capital(decision)}
        </GuardedAction>
      )}
      <a href="#/">Go to the board</a>
    </main>
  );
}
