import { type Alert, type AlertType, cutToFit, utf8Bytes } from "@agentbeacon/contract";

export interface WebhookRequest {
  url: URL;
  body: string;
}

/** ntfy refuses a longer message, and a JSON body of over twice that. */
const NTFY_MESSAGE_BYTES = 4096;

const NTFY_STYLE: Readonly<Record<AlertType, { priority: number; tag: string }>> = {
  needs_attention: { priority: 4, tag: "raising_hand" },
  failed: { priority: 4, tag: "x" },
  completed: { priority: 3, tag: "white_check_mark" },
  stale: { priority: 3, tag: "zzz" },
  working: { priority: 2, tag: "gear" },
  waiting: { priority: 2, tag: "hourglass" },
};

/** Low priority: it shows, with no sound and no vibration. */
const NTFY_SILENT = 2;

/** As JSON to the server's root, because a title outside Latin-1 cannot go in a header. */
function ntfy(alert: Alert, topicUrl: URL): WebhookRequest {
  const url = new URL(topicUrl);
  const [, root = "/", topic] = /^(.*\/)([^/]+)\/*$/.exec(url.pathname) ?? [];
  url.pathname = root;
  const { priority, tag } = NTFY_STYLE[alert.type];
  const message = cutToFit(alert.text, NTFY_MESSAGE_BYTES - 1, utf8Bytes);
  return {
    url,
    body: JSON.stringify({
      topic,
      title: alert.title,
      message,
      priority: alert.silent ? NTFY_SILENT : priority,
      tags: [tag],
    }),
  };
}

export const FORMATS = {
  event: (alert: Alert, url: URL): WebhookRequest => ({ url, body: JSON.stringify(alert) }),
  ntfy,
} as const;
