import { messageOf } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { post } from "../api.ts";
import { Action } from "../parts/notices.tsx";

/**
 * The page behind the Acknowledge link of a chat message. It needs no login. Chat apps open links to preview them, so it
 * takes a press of the button.
 */
export function Acknowledge({ secret }: { secret: string }): JSX.Element {
  const [outcome, setOutcome] = useState<string | null>(null);
  const acknowledge = (): Promise<void> =>
    post(`actions/${encodeURIComponent(secret)}`)
      .then(() => "Acknowledged.", messageOf)
      .then(setOutcome);
  return (
    <main class="login">
      <img src="icon.svg" alt="" width="56" height="56" />
      <h1>AgentBeacon</h1>
      <p class="lead" role="status">
        {outcome ?? "Mark the alert that led you here as seen. This does not answer the agent."}
      </p>
      {outcome === null && (
        <Action class="primary" act={acknowledge}>
          Acknowledge
        </Action>
      )}
      <a href="#/">Go to the board</a>
    </main>
  );
}
