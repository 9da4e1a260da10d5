import { type LinkEvents, type StreamEvents, TIMING } from "@agentbeacon/contract";
import { createParser } from "eventsource-parser";
import { openGateway, type Target } from "./call.ts";

type Events = StreamEvents & LinkEvents;
export type GatewayEvent = { [Name in keyof Events]: { name: Name; data: Events[Name] } }[keyof Events];

/**
 * The gateway's events, until the connection breaks or `stop` fires. They begin with the whole board. With `link`, they
 * are those for the courier that listens under that name, and `desktop` says that it can show notifications.
 */
export async function* gatewayEvents(
  target: Target,
  stop: AbortSignal,
  link?: string,
  desktop = false,
): AsyncGenerator<GatewayEvent> {
  // The gateway sends an event with every heartbeat, so a longer silence is a dead connection.
  const silence = new AbortController();
  const watchdog = setTimeout(() => silence.abort(), TIMING.silenceMs);
  const events: GatewayEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ name: event, data: JSON.parse(data) } as GatewayEvent),
  });
  try {
    const path = `/api/v1/stream${link ? `?link=${link}${desktop ? "&desktop=1" : ""}` : ""}`;
    const response = await openGateway(target, path, { signal: AbortSignal.any([stop, silence.signal]) });
    for await (const text of response.setEncoding("utf8")) {
      watchdog.refresh();
      parser.feed(text);
      yield* events.splice(0);
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}
