import { once } from "node:events";
import { oneLine, UserError } from "@agentbeacon/contract";
import { COMMAND, ERROR, type Field, STRINGS_BYTES } from "./improv.ts";
import { BoardRefused, ImprovClient } from "./improv-client.ts";
import type { Patience } from "./patience.ts";
import type { SerialLine } from "./serial-line.ts";

export const FIRMWARE_NAME = "AgentBeacon";
const AUTHORITY_PIECE_BYTES = 192;
/** What is left of a frame beside a tag, an offset and a total of up to four digits each. */
const MESSAGE_PIECE_BYTES = STRINGS_BYTES - 3 * 5 - 1;
const TAGS = 10_000;

export class WrongFirmware extends UserError {}

export type FeedWord = "begin" | "alive" | "pause" | "end";

export interface Identity {
  firmware: string;
  version: string;
  chip: string;
  board: string;
}

export interface Network {
  name: string;
  signalDbm: number;
  secured: boolean;
}

export interface Look {
  rotation?: number;
  order?: string;
  invert?: boolean;
  brightness?: number;
}

/** docs/serial-protocol.md lists the values. They are plain strings because a newer firmware may add more. */
export interface Status extends Required<Look> {
  id: string;
  stored: string;
  ssid: string;
  wifi: string;
  rejected: string;
  link: string;
  /** It has been used over USB while it had no network. */
  usb: boolean;
}

export interface Broker {
  host: string;
  port: number;
  tls: boolean;
  /** A private authority's certificate, in DER. */
  authority?: Buffer;
}

export interface Credentials {
  name: string;
  token: string;
}

/** An ESP32 board that runs the firmware, at the other end of a serial line. */
export class Display {
  readonly #line: SerialLine;
  readonly #client: ImprovClient;
  readonly #patience: Patience;
  #tag = 0;

  constructor(line: SerialLine, patience: Patience) {
    this.#line = line;
    this.#client = new ImprovClient(line);
    this.#patience = patience;
  }

  /** Call this first: it starts listening on the line. Any Improv device answers it, whatever its firmware. */
  async identify(timeoutMs: number): Promise<Identity> {
    this.#client.start();
    const strings = await this.#client.call({
      command: COMMAND.info,
      timeoutMs,
      resendMs: this.#patience.resend,
      resendOnError: true,
    });
    const [firmware = "", version = "", chip = "", board = ""] = strings.map(oneLine);
    return { firmware, version, chip, board };
  }

  /** Like `identify`, but throws unless the device runs AgentBeacon's firmware. */
  async greet(): Promise<Identity> {
    const identity = await this.identify(this.#patience.boot);
    if (identity.firmware === FIRMWARE_NAME) return identity;
    throw new WrongFirmware(
      `the board on ${this.#line.path} runs ${identity.firmware}, not ${FIRMWARE_NAME}.\nCheck the port, or replace its firmware with \`agentbeacon flash\`.`,
    );
  }

  async status(): Promise<Status> {
    const pairs = await this.#ask(COMMAND.status);
    const value = (key: string): string =>
      pairs.find((pair) => pair.startsWith(`${key}=`))?.slice(key.length + 1) ?? "";
    return {
      id: value("id"),
      stored: value("stored"),
      ssid: value("ssid"),
      wifi: value("wifi"),
      rejected: value("rejected"),
      link: value("link"),
      usb: value("usb") === "1",
      rotation: Number(value("rotation")),
      order: value("order"),
      invert: value("invert") === "1",
      brightness: Number(value("brightness")),
    };
  }

  /** Strongest first, and each name once, however many access points carry it. */
  async scan(): Promise<Network[]> {
    const networks: Network[] = [];
    const more = ([name, signal, secured]: string[]): boolean => {
      if (name) networks.push({ name, signalDbm: Number(signal), secured: secured !== "NO" });
      return name !== undefined;
    };
    await this.#client.call({ command: COMMAND.scan, timeoutMs: this.#patience.scan, more });
    networks.sort((a, b) => b.signalDbm - a.signalDbm);
    return networks.filter(({ name }, index) => networks.findIndex((other) => other.name === name) === index);
  }

  /** Returns `joined`, or the cause of the failure: `wrong-password`, `not-found` or `failed`. */
  async join(ssid: string, password: string): Promise<string> {
    try {
      await this.#client.call({ command: COMMAND.wifi, fields: [ssid, password], timeoutMs: this.#patience.wifi });
      return "joined";
    } catch (error) {
      if (error instanceof BoardRefused && error.improvError === ERROR.cannotJoin)
        return (await this.status()).rejected;
      throw error;
    }
  }

  async setBroker({ host, port, tls, authority }: Broker, { name, token }: Credentials): Promise<void> {
    for (let at = 0; authority && at < authority.length; at += AUTHORITY_PIECE_BYTES) {
      await this.#ask(COMMAND.authority, [String(at), authority.subarray(at, at + AUTHORITY_PIECE_BYTES)]);
    }
    const security = authority ? "mqtts-ca" : tls ? "mqtts" : "mqtt";
    await this.#ask(COMMAND.broker, [host, String(port), security, name, token]);
  }

  async setLook({ rotation, order, invert, brightness }: Look): Promise<void> {
    const values = Object.entries({
      rotation,
      order,
      invert: invert === undefined ? undefined : Number(invert),
      brightness,
    });
    const pairs = values.filter(([, value]) => value !== undefined).map(([key, value]) => `${key}=${value}`);
    await this.#ask(COMMAND.look, pairs);
  }

  async showTestPattern(shown: boolean): Promise<void> {
    await this.#ask(COMMAND.testPattern, [shown ? "1" : "0"]);
  }

  async erase(): Promise<void> {
    await this.#ask(COMMAND.erase);
  }

  /** Steers the feed over USB. `room` is how many sessions the display holds. */
  async tellFeed(word: FeedWord): Promise<{ wantsReplay: boolean; room: number }> {
    const [state, room] = await this.#askTagged(COMMAND.feed, [word]);
    return { wantsReplay: state === "replay", room: Number(room) };
  }

  /** Sends one of the gateway's MQTT messages down the line. */
  async publish(topic: string, payload: string): Promise<void> {
    const message = Buffer.from(`${topic}\n${payload}`);
    for (let at = 0; at < message.length; at += MESSAGE_PIECE_BYTES) {
      const piece = message.subarray(at, at + MESSAGE_PIECE_BYTES);
      await this.#askTagged(COMMAND.piece, [String(at), String(message.length), piece]);
    }
  }

  /** `listener` gets what the display would have published to the topic for acknowledgements. */
  onPress(listener: (payload: string) => void): void {
    let payload = "";
    this.#client.onPress = ([offset, total, piece = ""]) => {
      if (offset === "0") payload = "";
      if (Number(offset) !== payload.length) return;
      payload += piece;
      if (payload.length === Number(total)) listener(payload);
    };
  }

  /** Prints the log until the port goes away. It sends no command, so it also works when the firmware cannot start. */
  async followLog(print: (line: string) => void): Promise<never> {
    this.#client.onLog = print;
    this.#client.start();
    const { lost } = this.#line;
    if (!lost.aborted) await once(lost, "abort");
    throw lost.reason;
  }

  /** The answer repeats the tag. Without it, a second answer to a resent piece would pass for the next piece's. */
  async #askTagged(command: number, fields: Field[]): Promise<string[]> {
    const { answer: timeoutMs, resend: resendMs } = this.#patience;
    this.#tag = (this.#tag + 1) % TAGS;
    const tag = String(this.#tag);
    const more = ([answered]: string[]): boolean => answered !== tag;
    const call = { command, fields: [tag, ...fields], timeoutMs, resendMs, resendOnError: true, more };
    return (await this.#client.call(call)).slice(1);
  }

  #ask(command: number, fields?: Field[]): Promise<string[]> {
    const { answer: timeoutMs, resend: resendMs } = this.#patience;
    return this.#client.call({ command, fields, timeoutMs, resendMs });
  }
}
