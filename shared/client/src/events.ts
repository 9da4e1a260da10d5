import { type StreamEvents, TIMING } from "@agentbeacon/contract";
import { createParser } from "eventsource-parser";
import { openGateway, type Target } from "./call.ts";

export type GatewayEvent = {
  [Name in keyof StreamEvents]: { name: Name; data: StreamEvents[Name] };
}[keyof StreamEvents];

/** The gateway's events, beginning with the whole board, until the connection breaks or `stop` fires. */
export async function* gatewayEvents(target: Target, stop: AbortSignal): AsyncGenerator<GatewayEvent> {
  // The gateway sends an event with every heartbeat, so a longer silence is a dead connection.
  const silence = new AbortController();
  const watchdog = setTimeout(() => silence.abort(), TIMING.silenceMs);
  const events: GatewayEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ name: event, data: JSON.parse(data) } as GatewayEvent),
  });
  try {
    const response = await openGateway(target, "/api/v1/stream", { signal: AbortSignal.any([stop, silence.signal]) });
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
