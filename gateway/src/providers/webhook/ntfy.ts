import { type Alert, type AlertType, cutToFit, utf8Bytes } from "@agentbeacon/contract";
import type { OutgoingRequest } from "../../outgoing-request.ts";

/** ntfy refuses a longer message, and a JSON body of over twice that. */
const MESSAGE_BYTES = 4095;
const TITLE_BYTES = 1000;

const STYLE: Readonly<Record<AlertType, { priority: number; tag: string }>> = {
  needs_attention: { priority: 4, tag: "raising_hand" },
  failed: { priority: 4, tag: "x" },
  completed: { priority: 3, tag: "white_check_mark" },
  stale: { priority: 3, tag: "zzz" },
  working: { priority: 2, tag: "gear" },
  waiting: { priority: 2, tag: "hourglass" },
};

/** Low priority: it shows, with no sound and no vibration. */
const SILENT = 2;

/** An alert, or a summary, which has no id. */
type Notification = Pick<Alert, "type" | "title" | "text" | "silent" | "link" | "actions"> & { id?: string };

function split(topicUrl: URL): { root: URL; topic: string } {
  const root = new URL(topicUrl);
  const [, path = "/", topic = ""] = /^(.*\/)([^/]+)\/*$/.exec(root.pathname) ?? [];
  root.pathname = path;
  return { root, topic };
}

/** As JSON to the server's root, because a title outside Latin-1 cannot go in a header. */
export function ntfyPublication(notification: Notification, topicUrl: URL): OutgoingRequest {
  const { id, type, title, text, silent, link, actions } = notification;
  const { root, topic } = split(topicUrl);
  const body = JSON.stringify({
    topic,
    // With this, a repeat replaces the notification rather than adding one, and it can be withdrawn.
    sequence_id: id,
    title: cutToFit(title, TITLE_BYTES, utf8Bytes),
    message: cutToFit(text, MESSAGE_BYTES, utf8Bytes),
    priority: silent ? SILENT : STYLE[type].priority,
    tags: [STYLE[type].tag],
    click: link,
    // An answer may yet fail to be applied, so it clears nothing. The gateway withdraws the notification once it is.
    actions: actions?.map(({ action, label, url }) => ({
      action: "http",
      label,
      url,
      method: "POST",
      clear: action === "acknowledge",
    })),
  });
  return { url: root, method: "POST", body };
}

export function ntfyWithdrawal(alertId: string, topicUrl: URL): OutgoingRequest {
  const { root, topic } = split(topicUrl);
  root.pathname += `${topic}/${alertId}`;
  return { url: root, method: "DELETE" };
}
