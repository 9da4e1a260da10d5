import { codeOf, messageOf, TOPICS, UserError, type WhoAmI } from "@agentbeacon/contract";
import type { Command } from "commander";
import mqtt, { type MqttClient } from "mqtt";
import { callGateway, requireConnection, wayTo } from "#client";
import { boardLines, EMPTY_BOARD, fit, paint } from "../board-text.ts";
import { LiveBoard } from "../live-board.ts";

/** The CONNACK codes for a wrong name or token. */
const REFUSED = ["4", "5"];
/** Messages that come together are drawn together. */
const SETTLE_MS = 50;
const SCREEN = {
  enter: "\x1b[?1049h\x1b[?25l",
  leave: "\x1b[?25h\x1b[?1049l",
  home: "\x1b[H",
  clearLine: "\x1b[K",
  clearRest: "\x1b[J",
};

async function connectBroker(address: string | undefined): Promise<MqttClient> {
  if (address) {
    if (/^(mqtts?|wss?):$/.test(URL.parse(address)?.protocol ?? "")) return mqtt.connect(address);
    throw new UserError("--mqtt: it looks like mqtt://name:token@host:1883.");
  }
  // MQTT over WebSocket gets through wherever this machine's reports do.
  const connection = requireConnection();
  const { name } = await callGateway<WhoAmI>(connection, "/api/v1/whoami");
  const { url, token } = connection;
  return mqtt.connect(`${url.replace(/^http/, "ws")}/mqtt`, {
    username: name,
    password: token,
    wsOptions: (await wayTo(connection, { webSocket: true })).options,
  });
}

function screenLines(board: LiveBoard, fault: string | null): string[] {
  const warn = (text: string): string[] => [paint(fit(text, process.stdout.columns || text.length), "failed"), ""];
  const warnings = fault
    ? warn(`${fault} The board may be out of date.`)
    : board.deliveryFailing
      ? warn("Alerts are not being delivered.")
      : [];
  const sessions = board.sessions();
  const room = (process.stdout.rows || Number.POSITIVE_INFINITY) - warnings.length;
  const shown = sessions.length > room ? sessions.slice(0, room - 1) : sessions;
  return [
    ...warnings,
    ...boardLines(shown, board.now(), ({ agent, machine }) => `${agent} on ${machine}`),
    ...(shown.length < sessions.length ? [`+${sessions.length - shown.length} more`] : []),
    ...(sessions.length === 0 && !fault ? [EMPTY_BOARD] : []),
  ];
}

async function run({ mqtt: address, json }: { mqtt?: string; json?: boolean }): Promise<void> {
  const client = await connectBroker(address);
  const board = new LiveBoard();
  const onScreen = process.stdout.isTTY && !json;
  let trouble = "";
  let printed = "";
  let drawing: NodeJS.Timeout | undefined;

  function draw(): void {
    drawing = undefined;
    const live = client.connected && board.alive;
    const fault = live ? null : client.connected ? "No word from the gateway." : `Not connected${trouble}.`;
    if (onScreen) {
      process.stdout.write(
        SCREEN.home +
          screenLines(board, fault)
            .map((line) => SCREEN.clearLine + line)
            .join("\n") +
          SCREEN.clearRest,
      );
      return;
    }
    const state = JSON.stringify({ live, deliveryFailing: board.deliveryFailing, sessions: board.sessions() });
    if (state !== printed) console.log(json ? state : `${screenLines(board, fault).join("\n")}\n`);
    printed = state;
  }
  const drawSoon = (): void => {
    drawing ??= setTimeout(draw, SETTLE_MS);
  };

  client.on("close", drawSoon);
  client.on("connect", () => {
    trouble = "";
    board.reset();
  });
  client.on("message", (topic, payload, { retain }) => {
    try {
      board.take(topic, payload.toString(), retain);
    } catch {
      console.error(`agentbeacon: skipped a message on ${topic} that this version cannot read.`);
    }
    drawSoon();
  });
  client.subscribe([TOPICS.sessions, TOPICS.summary, TOPICS.gateway], { qos: 1 });

  if (onScreen) process.stdout.write(SCREEN.enter);
  const ticking = setInterval(drawSoon, 1000);
  try {
    await new Promise((resolve, reject) => {
      process.once("SIGINT", resolve).once("SIGTERM", resolve);
      process.stdout.once("error", resolve);
      client.on("error", (error) => {
        trouble = ` (${messageOf(error)})`;
        if (REFUSED.includes(codeOf(error) ?? "")) reject(new UserError("the broker refused this name or token."));
      });
    });
  } finally {
    client.removeListener("close", drawSoon).end(true);
    clearInterval(ticking);
    clearTimeout(drawing);
    if (onScreen) process.stdout.write(SCREEN.leave);
  }
}

export default function watch(command: Command): void {
  command
    .option("--mqtt <url>", "a broker, as mqtt://name:token@host:1883 (default: this machine's gateway)")
    .option("--json", "print the board as a line of JSON at every change")
    .action(run);
}
