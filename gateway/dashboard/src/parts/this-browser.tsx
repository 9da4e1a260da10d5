import type { JSX } from "preact";
import { sendAcknowledgements } from "../acknowledging.ts";
import { post } from "../api.ts";
import { GuardedAction } from "./guarded-action.tsx";

export function ThisBrowser({ name, onLogout }: { name: string; onLogout(): void }): JSX.Element {
  async function logOut(): Promise<void> {
    await sendAcknowledgements();
    await post("logout");
    onLogout();
  }
  return (
    <section>
      <h2>This browser</h2>
      <div class="card browser">
        <p>
          Logged in as <code>{name}</code>
        </p>
        <GuardedAction subject={name} act={logOut}>
          Log out
        </GuardedAction>
      </div>
    </section>
  );
}
