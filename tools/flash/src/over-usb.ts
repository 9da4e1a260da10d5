// `agentbeacon display`: holds on to a display and to the gateway, through unplugging, sleep and outages.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "@agentbeacon/contract";
import { type Connection, callGateway, requireConnection } from "#client";
import { Display, type Identity, WrongFirmware } from "./display.ts";
import { GatewayTopics } from "./gateway-topics.ts";
import { BoardRefused, BoardSilent } from "./improv-client.ts";
import { findPort, following, withLine } from "./ports.ts";
import { PortMissing, type SerialLine, Unplugged } from "./serial-line.ts";
import type { Surroundings } from "./surroundings.ts";
import { feed } from "./usb-feed.ts";

/** The longest wait before a port that keeps going away is opened again. */
const LONGEST_RETRY_MS = 60_000;
/** How long the display gets to take the end of the feed. */
const FAREWELL_MS = 1000;

interface Job extends Surroundings {
  connection: Connection;
  topics: GatewayTopics;
  stop: AbortSignal;
  /** Says a line, unless it has been said since the display was last current. */
  tell(line: string): void;
  onCurrent(line: string): void;
  /** How many times a display has answered a greeting. */
  greetings: number;
}

const firstLine = (message: string): string => message.split("\n")[0] ?? "";

function passOnPress(payload: string, { connection, terminal }: Job): void {
  const acknowledge = async (): Promise<unknown> => {
    const { key, episode } = JSON.parse(payload);
    return callGateway(connection, "/api/v1/ack", { body: { key, episode } });
  };
  acknowledge().catch((error: unknown) => terminal.say(`A press was not acknowledged: ${firstLine(messageOf(error))}`));
}

/** Keeps the port open while the display is silent, because opening it resets some boards. */
async function greetPatiently(display: Display, job: Job): Promise<Identity> {
  for (;;) {
    try {
      return await display.greet();
    } catch (error) {
      if (!(error instanceof BoardSilent) || job.greetings === 0) throw error;
      job.tell("The display does not answer. If it stays so, press its RST button.");
    }
  }
}

async function feedLine(line: SerialLine, job: Job): Promise<void> {
  const { topics, patience, stop } = job;
  const display = new Display(line, patience);
  display.onPress((payload) => passOnPress(payload, job));
  const { board } = await greetPatiently(display, job);
  job.greetings++;
  const onCurrent = (): void => job.onCurrent(`The ${board} on ${line.path} shows your agents.`);
  for (;;) {
    try {
      return await feed(display, topics, { keepaliveMs: patience.keepalive, onCurrent, stop });
    } catch (error) {
      if (!(error instanceof BoardSilent)) throw error;
      // It may be restarting. If this fails too, the port may have died during sleep, and is opened again, once.
      await display.greet();
    }
  }
}

/** Opens the port and feeds the display there, until it is lost or `stop` fires. */
function feedPort(path: string, job: Job): Promise<void> {
  return withLine(job.ports, path, 0, async (line) => {
    let giveUp = (): void => {};
    const stopped = new Promise<void>((resolve) => {
      giveUp = () => void setTimeout(resolve, FAREWELL_MS).unref();
    });
    job.stop.addEventListener("abort", giveUp);
    try {
      if (!job.stop.aborted) await Promise.race([feedLine(line, job), stopped]);
    } finally {
      job.stop.removeEventListener("abort", giveUp);
    }
  });
}

/** Whether waiting may help. A new port can refuse for a moment, while the system sets its rights or probes it. */
function willPass(error: unknown, isFirstTry: boolean, { greetings }: Job): boolean {
  if (error instanceof PortMissing || error instanceof Unplugged) return true;
  if (error instanceof BoardSilent) return greetings > 0;
  return (
    error instanceof UserError && !isFirstTry && !(error instanceof BoardRefused || error instanceof WrongFirmware)
  );
}

async function holdDisplay(named: string | undefined, job: Job): Promise<void> {
  const { patience, stop } = job;
  let path: string | undefined;
  let waitMs = patience.retry;
  for (let isFirstTry = true; !stop.aborted; isFirstTry = false) {
    const { greetings } = job;
    try {
      if (path === undefined) {
        const port = await findPort(job.ports, named, job.terminal);
        job.ports = await following(job.ports, port, named);
        path = port.path;
      }
      await feedPort(path, job);
    } catch (error) {
      if (stop.aborted) return;
      if (!willPass(error, isFirstTry, job)) throw error;
      job.tell(`Waiting for the display: ${firstLine(messageOf(error))}`);
      // A board that drops off the bus whenever its port is opened must not be reset over and over.
      const droppedUngreeted = error instanceof Unplugged && job.greetings === greetings;
      if (job.greetings > greetings) waitMs = patience.retry;
      await Promise.allSettled([sleep(droppedUngreeted ? waitMs : patience.retry, undefined, { signal: stop })]);
      if (droppedUngreeted) waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS);
    }
  }
}

/** Feeds the display on `port`, or the one that is found, until `ended` fires. */
export async function displayOverUsb(
  port: string | undefined,
  surroundings: Surroundings,
  ended: AbortSignal,
): Promise<void> {
  const { env, terminal, patience } = surroundings;
  const connection = requireConnection(env);
  const failed = new AbortController();
  const stop = AbortSignal.any([ended, failed.signal]);
  const said = new Set<string>();
  let lastSaid = "";
  const tell = (line: string): void => {
    if (said.has(line)) return;
    said.add(line);
    lastSaid = line;
    terminal.say(line);
  };
  const onCurrent = (line: string): void => {
    said.clear();
    if (line !== lastSaid) tell(line);
  };

  const topics = new GatewayTopics();
  const onTrouble = (cause: string): void => tell(`Waiting for the gateway: ${firstLine(cause)}`);
  const halves = [
    topics.listen(connection, { retryMs: patience.retry, onTrouble, stop }),
    holdDisplay(port, { ...surroundings, connection, topics, stop, tell, onCurrent, greetings: 0 }),
  ];
  await Promise.all(halves.map((half) => half.catch((error: unknown) => failed.abort(error))));
  failed.signal.throwIfAborted();
}
