import { codeOf, messageOf, type Session, TOPICS, UserError, type WhoAmI } from "@agentbeacon/contract";
import type { Command } from "commander";
import mqtt, { type MqttClient } from "mqtt";
import { callGateway, requireConnection, wayTo } from "#client";
import { screenWidth, wrap } from "../board-text.ts";
import { findSession } from "../find-session.ts";
import { goTo, ownMachine } from "../go-to.ts";
import { LiveBoard } from "../live-board.ts";
import { WatchKeys } from "../watch-keys.ts";
import { plainLines, screenLines, type View } from "../watch-screen.ts";

interface Options {
  mqtt?: string;
  bell: boolean;
  json?: boolean;
}

/** The CONNACK codes for a wrong name or token. */
const REFUSED = ["4", "5"];
/** Messages that come together are drawn together. */
const SETTLE_MS = 50;
/** For a terminal that does not give its size. */
const USUAL_HEIGHT = 24;
const SCREEN = {
  enter: "\x1b[?1049h\x1b[?25l",
  leave: "\x1b[?25h\x1b[?1049l",
  home: "\x1b[H",
  clearLine: "\x1b[K",
  clearRest: "\x1b[J",
  wrapOff: "\x1b[?7l",
  wrapOn: "\x1b[?7h",
  bell: "\x07",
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

/** The topics lack a session's folder, and may hold its id cut short. */
async function jump({ key }: Session): Promise<string[]> {
  const connection = requireConnection();
  const [{ session }, machine] = await Promise.all([findSession(connection, key), ownMachine(connection)]);
  return (await goTo(session, machine)).lines;
}

function drawOnScreen(view: View, keys: WatchKeys | undefined): void {
  const chosen = keys?.chosenOf(view.sessions);
  const height = process.stdout.rows || USUAL_HEIGHT;
  const footer = keys?.footer.flatMap((line) => wrap(line, view.width)) ?? [];
  const above = screenLines({ ...view, height, chosen, footer }).slice(0, Math.max(0, height - footer.length));
  // Terminals disagree on the width of emoji and of some scripts. A row that wrapped would push the most urgent away.
  const lines = above.map((line) => SCREEN.clearLine + SCREEN.wrapOff + line + SCREEN.wrapOn);
  // The terminal itself breaks the footer, so that a command in it is copied as one line.
  if (keys) lines.push(SCREEN.clearRest + keys.footer.join("\n"));
  process.stdout.write(SCREEN.home + lines.join("\n"));
}

async function run({ mqtt: address, bell, json }: Options): Promise<void> {
  const client = await connectBroker(address);
  const board = new LiveBoard();
  const onScreen = process.stdout.isTTY && !json;
  let keys: WatchKeys | undefined;
  let trouble = "";
  let printed = "";
  let drawing: NodeJS.Timeout | undefined;

  function draw(): void {
    drawing = undefined;
    if (client.disconnecting) return;
    const live = client.connected && board.alive;
    const { deliveryFailing } = board;
    const fault = client.connected ? "No word from the gateway." : `Not connected${trouble}.`;
    const undelivered = deliveryFailing ? "Alerts are not being delivered." : undefined;
    const warning = live ? undelivered : `${fault} The board may be out of date.`;
    const view = { sessions: board.sessions(), now: board.now(), width: screenWidth(), warning, live };
    if (onScreen) {
      drawOnScreen(view, keys);
      if (board.takeNews() && bell) process.stdout.write(SCREEN.bell);
      return;
    }
    const state = JSON.stringify({ live, deliveryFailing, sessions: view.sessions });
    if (state !== printed) console.log(json ? state : `${plainLines(view).join("\n")}\n`);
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

  if (onScreen) process.stdout.on("resize", drawSoon).write(SCREEN.enter);
  const ticking = setInterval(drawSoon, 1000);
  try {
    await new Promise((resolve, reject) => {
      process.once("SIGINT", resolve).once("SIGTERM", resolve);
      process.stdout.once("error", resolve);
      if (onScreen && process.stdin.isTTY) {
        keys = new WatchKeys({
          acknowledge: ({ key, episode }) => client.publish(TOPICS.ack, JSON.stringify({ key, episode }), { qos: 1 }),
          jump,
          redraw: drawSoon,
          quit: () => resolve(undefined),
          fail: reject,
        });
        keys.start();
      }
      client.on("error", (error) => {
        trouble = ` (${messageOf(error)})`;
        if (REFUSED.includes(codeOf(error) ?? "")) reject(new UserError("the broker refused this name or token."));
      });
    });
  } finally {
    client.removeListener("close", drawSoon).end(true);
    clearInterval(ticking);
    clearTimeout(drawing);
    keys?.stop();
    if (onScreen) process.stdout.write(SCREEN.leave);
  }
}

export default function watch(command: Command): void {
  command
    .option("--mqtt <url>", "a broker, as mqtt://name:token@host:1883 (default: this machine's gateway)")
    .option("--no-bell", "do not ring when a session needs you or fails")
    .option("--json", "print the board as a line of JSON at every change")
    .action(run);
}
