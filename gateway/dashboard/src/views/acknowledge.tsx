import type { JSX } from "preact";
import { useChatLink } from "../chat-link.ts";
import { Action } from "../parts/notices.tsx";

/**
 * The page behind the Acknowledge link of a chat message. It needs no login. Chat apps open links to preview them, so it
 * takes a press of the button.
 */
export function Acknowledge({ secret }: { secret: string }): JSX.Element {
  const { words, usable, press } = useChatLink(secret);
  return (
    <main class="login">
      <img src="icon.svg" alt="" width="56" height="56" />
      <h1>AgentBeacon</h1>
      <p class="lead" role="status">
        {words ?? "Mark the alert that led you here as seen. This does not answer the agent."}
      </p>
      {usable && (
        <Action class="primary" act={() => press(() => "Acknowledged.")}>
          Acknowledge
        </Action>
      )}
      <a href="#/">Go to the board</a>
    </main>
  );
}
