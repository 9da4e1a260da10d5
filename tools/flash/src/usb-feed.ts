import type { Display } from "./display.ts";
import type { GatewayTopics } from "./gateway-topics.ts";

export interface Feeding {
  /** The longest wait between two words to the display, which greys out after ten seconds without one. */
  keepaliveMs: number;
  /** Called each time that the display has been sent the whole board. */
  onCurrent(): void;
  stop: AbortSignal;
}

/** Brings what the display has been `sent` up to date. Those that left go first, to make room. */
async function sendChanges(display: Display, sent: Map<string, string>, wanted: Map<string, string>): Promise<void> {
  for (const topic of sent.keys()) {
    if (wanted.has(topic)) continue;
    await display.publish(topic, "");
    sent.delete(topic);
  }
  for (const [topic, payload] of wanted) {
    if (sent.get(topic) === payload) continue;
    await display.publish(topic, payload);
    sent.set(topic, payload);
  }
}

/**
 * Keeps the display in step with the topics until `stop` fires, and throws if it goes silent or away. The line carries
 * about ten sessions a second. So nothing is queued: each round sends what differs, of the sessions that fit.
 */
export async function feed(
  display: Display,
  topics: GatewayTopics,
  { keepaliveMs, onCurrent, stop }: Feeding,
): Promise<void> {
  const sent = new Map<string, string>();
  let confirmation = topics.confirmations;
  /** How many sessions the display holds, while it is in step. */
  let room: number | null = null;
  let wake = (): void => {};
  const onChange = (): void => wake();
  topics.on("change", onChange);
  stop.addEventListener("abort", onChange);
  const keepalive = setInterval(onChange, keepaliveMs);
  try {
    while (!stop.aborted) {
      const change = new Promise<void>((resolve) => {
        wake = resolve;
      });
      // Begin only on a fresh heartbeat. What this computer knew before it slept must not be shown as current.
      const begins = topics.connected && topics.confirmations !== confirmation;
      if (begins) {
        confirmation = topics.confirmations;
        sent.clear();
        room = (await display.tellFeed("begin")).room;
      }
      // One more than fits, from which the display knows to count the rest by the summary.
      if (room !== null) await sendChanges(display, sent, topics.newest(room + 1));
      if ((await display.tellFeed(topics.connected ? "alive" : "pause")).wantsReplay) room = null;
      if (room === null) topics.confirm();
      else if (begins) onCurrent();
      await change;
    }
    await display.tellFeed("end");
  } finally {
    clearInterval(keepalive);
    stop.removeEventListener("abort", onChange);
    topics.off("change", onChange);
  }
}
