import type { SessionRecord } from "@agentbeacon/contract";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { get, post } from "../api.ts";
import { useRight } from "../viewer.ts";
import { Action } from "./notices.tsx";

interface SendAgainProps {
  alertId: string;
  record: SessionRecord;
  reload(): void;
}

/** Offers an alert that was refused or given up again, unless the person has dealt with its matter. */
export function SendAgain({ alertId, record: { session, unsent }, reload }: SendAgainProps): JSX.Element | null {
  const [sent, setSent] = useState(false);
  const maySend = useRight("acknowledge");
  async function send(): Promise<void> {
    try {
      await post(`alerts/${alertId}/retry`);
    } catch (error) {
      // It is no fault if the alert has gone out meanwhile, as when it was sent from another device.
      if ((await get<SessionRecord>("history/session", { key: session.key })).unsent?.[alertId]) throw error;
    }
    setSent(true);
    reload();
  }

  const matter = unsent?.[alertId];
  if (!matter || sent || !maySend) return null;
  if (matter === "over") return <em>It has been answered or acknowledged since, so there is nothing to send.</em>;
  return (
    <>
      {matter === "past" && <em>This is old news: the session has moved on, or left the board.</em>}
      <Action act={send}>Send again</Action>
    </>
  );
}
