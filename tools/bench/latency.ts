import { EventEmitter, once } from "node:events";
import { get } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { STATUS_TOOL, TOPICS } from "@agentbeacon/contract";
import type { MqttClient } from "mqtt";
import { type Figure, median, percentile, rounded } from "./figure.ts";
import { withGateway } from "./gateway.ts";
import { AUTHORISED, post, reportFor } from "./load.ts";
import { withClients } from "./mqtt-clients.ts";
import { withBareServer, withMosquitto, withNtfy } from "./peers.ts";

const ROUNDS = 5;
const WARM_UP = 1500;
const SAMPLES = 2000;

interface Latency {
  p50: number;
  p99: number;
}

/** Times one message at a time, from sending it until `arrivals` says that a subscriber has it. */
async function measure(arrivals: EventEmitter, send: (step: number) => Promise<unknown>): Promise<Latency> {
  const samples: number[] = [];
  for (let step = 0; step < WARM_UP + SAMPLES; step++) {
    const start = performance.now();
    const [end] = await Promise.all([once(arrivals, "message").then(() => performance.now()), send(step)]);
    if (step >= WARM_UP) samples.push(end - start);
    await sleep(1);
  }
  return { p50: median(samples), p99: percentile(samples, 0.99) };
}

function overMqtt(url: string, send: (step: number, client: MqttClient) => Promise<unknown>): Promise<Latency> {
  return withClients(url, 2, async (clients) => {
    const [subscriber, publisher] = clients as [MqttClient, MqttClient];
    const arrivals = new EventEmitter();
    await subscriber.on("message", () => arrivals.emit("message")).subscribeAsync(TOPICS.sessions, { qos: 1 });
    return measure(arrivals, (step) => send(step, publisher));
  });
}

const ofRest = (): Promise<Latency> =>
  withGateway({}, ({ http, mqtt }) => overMqtt(mqtt, (step) => post(`${http}/events`, reportFor(0, step), AUTHORISED)));

const ofBareServer = (): Promise<Latency> =>
  withBareServer(({ http, mqtt }) => overMqtt(mqtt, (step) => post(http, reportFor(0, step))));

function ofMcp(): Promise<Latency> {
  const headers = { ...AUTHORISED, accept: "application/json, text/event-stream" };
  const call = (id: number): object => ({
    jsonrpc: "2.0",
    id,
    method: "tools/call",
    params: { name: STATUS_TOOL, arguments: reportFor(0, id) },
  });
  return withGateway({}, ({ http, mqtt }) => overMqtt(mqtt, (step) => post(`${http}/mcp`, call(step), headers)));
}

const ofMosquitto = (): Promise<Latency> =>
  withMosquitto((url) =>
    overMqtt(url, (step, client) =>
      client.publishAsync(`${TOPICS.sessionPrefix}s`, JSON.stringify(reportFor(0, step)), { qos: 1, retain: true }),
    ),
  );

const ofNtfy = (): Promise<Latency> =>
  withNtfy(async (url) => {
    const [stream] = await once(get(`${url}/s/json`), "response");
    const arrivals = new EventEmitter();
    const lines = createInterface(stream).on("line", (line) => arrivals.emit(JSON.parse(line).event));
    try {
      return await measure(arrivals, (step) => post(`${url}/s`, reportFor(0, step)));
    } finally {
      lines.close();
      stream.destroy();
    }
  });

export default async function latency(): Promise<Figure[]> {
  const rounds: Record<"REST" | "ntfy" | "MCP" | "Mosquitto" | "bare", Latency>[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({
      REST: await ofRest(),
      ntfy: await ofNtfy(),
      MCP: await ofMcp(),
      Mosquitto: await ofMosquitto(),
      bare: await ofBareServer(),
    });
  }
  type Path = keyof (typeof rounds)[number];
  function compare(
    name: string,
    share: keyof Latency,
    [ours, other, ...rest]: [Path, Path, ...Path[]],
    most?: number,
  ): Figure {
    const ms = (path: Path): string => `${rounded(median(rounds.map((round) => round[path][share])))} ms`;
    const ratioTo = (path: Path): number => median(rounds.map((round) => round[ours][share] / round[path][share]));
    const others = [other, ...rest].map((path) => `${rounded(ratioTo(path))} × ${path} (${ms(path)})`).join("; ");
    return {
      name,
      measured: `${ms(ours)}: ${others}`,
      target: most === undefined ? "none" : `at most ${most} × ${other}`,
      met: most === undefined || ratioTo(other) <= most,
    };
  }
  return [
    compare("report to MQTT subscriber, p50", "p50", ["REST", "bare", "ntfy", "Mosquitto"], 2.5),
    compare("report to MQTT subscriber, p99", "p99", ["REST", "bare", "ntfy", "Mosquitto"]),
    compare("the same through MCP, p50", "p50", ["MCP", "REST"], 5),
  ];
}
