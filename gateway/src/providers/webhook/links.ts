import { type Alert, isOutcome } from "@agentbeacon/contract";
import type { Buttons } from "../../auth/buttons.ts";

/** What a notification leads to. With no address that a phone can reach, it leads to nothing. */
export interface Links {
  board?: string;
  of(alert: Alert): Pick<Alert, "link" | "actions">;
}

export function linksAt(address: string | null, buttons: Buttons): Links {
  if (!address) return { of: () => ({}) };
  const board = `${address}/`;
  return {
    board,
    of({ session: { key, episode, status, stale }, over }) {
      // A test alert has episode 0, and no session behind it.
      if (episode === 0) return { link: board };
      const link = `${board}#/session?${new URLSearchParams({ key })}`;
      if (over || !(stale || isOutcome(status))) return { link };
      const secret = buttons.secretFor(episode);
      const [url, page] = [`${board}api/v1/actions/${secret}`, `${board}#/acknowledge/${secret}`];
      return { link, actions: [{ action: "acknowledge", label: "Acknowledge", url, page }] };
    },
  };
}
