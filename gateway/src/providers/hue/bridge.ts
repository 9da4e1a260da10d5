import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { codeOf, cutText, messageOf, oneLine } from "@agentbeacon/contract";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { HueFault } from "./faults.ts";
import { answerSchema, eventsSchema, type Light, lightSchema } from "./resources.ts";
import { addressOf, type Endpoint, TIMEOUT_MS, VerifiedAgent } from "./verified-agent.ts";

export interface Change {
  /** `add`, `update` or `delete`. */
  event: string;
  type: string;
  id: string;
}

const LONGEST_RETRY_AFTER_MS = 60_000;

/** CLIP v2 over verified TLS. Whatever goes wrong comes out as a `HueFault`. */
export class Bridge {
  readonly address: string;
  readonly #endpoint: Endpoint & { key?: string };
  readonly #agent: VerifiedAgent;
  #closed = false;

  constructor(endpoint: Endpoint & { key?: string }, roots?: readonly string[]) {
    this.address = addressOf(endpoint);
    this.#endpoint = endpoint;
    this.#agent = new VerifiedAgent(endpoint, roots);
  }

  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  async call<T>(method: string, path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
    const response = await this.#open(method, path, body);
    const answer = await this.#read(response);
    try {
      return schema.parse(JSON.parse(answer));
    } catch {
      throw this.#unexpected(`an answer to ${path} that is not CLIP v2`);
    }
  }

  async list<T>(type: string, schema: z.ZodType<T>): Promise<T[]> {
    return (await this.call("GET", `/clip/v2/resource/${type}`, z.object({ data: z.array(schema) }))).data;
  }

  async light(id: string): Promise<Light> {
    const [light] = await this.list(`light/${encodeURIComponent(id)}`, lightSchema);
    if (!light) throw this.#unexpected("no light in its answer");
    return light;
  }

  /** Sends a command to a light. The bridge can answer with success and still list errors: those are returned. */
  async command(id: string, body: object): Promise<string[]> {
    const { errors } = await this.call("PUT", `/clip/v2/resource/light/${encodeURIComponent(id)}`, answerSchema, body);
    return errors.map(({ description }) => oneLine(description));
  }

  /**
   * Resolves once the event stream is open. The bridge does not say what was missed between two streams, so read
   * everything again after `ended`.
   */
  async follow(changed: (change: Change) => void, ended: (cause?: unknown) => void): Promise<void> {
    const response = await this.#open("GET", "/eventstream/clip/v2");
    if (response.statusCode !== 200) {
      await this.#read(response);
      throw this.#unexpected(`HTTP ${response.statusCode} for its event stream`);
    }
    response.setTimeout(0);
    const parser = createParser({
      onEvent(message) {
        for (const { type: event, data } of eventsSchema.parse(JSON.parse(message.data))) {
          for (const resource of data) changed({ event, ...resource });
        }
      },
    });
    const listen = async (): Promise<void> => {
      for await (const chunk of response.setEncoding("utf8")) parser.feed(chunk);
    };
    void listen()
      .then(() => ended(), ended)
      .finally(() => response.destroy());
  }

  #open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const { host, port, key } = this.#endpoint;
    const headers = {
      accept: path.startsWith("/eventstream") ? "text/event-stream" : "application/json",
      ...(body && { "content-type": "application/json" }),
      ...(key && { "hue-application-key": key }),
    };
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject(this.#absent(new Error("the connection was closed")));
      let answered = false;
      const sent = request({ host, port, method, path, headers, agent: this.#agent }, (response) => {
        answered = true;
        resolve(response);
      });
      sent.setTimeout(TIMEOUT_MS, () => sent.destroy(new Error("it did not answer")));
      sent.on("error", (error) => {
        // The bridge may close an idle connection just as it is used again.
        if (!answered && sent.reusedSocket && codeOf(error) === "ECONNRESET") resolve(this.#open(method, path, body));
        else reject(this.#absent(error));
      });
      sent.end(body && JSON.stringify(body));
    });
  }

  async #read(response: IncomingMessage): Promise<string> {
    const answer = await text(response).catch((error: unknown) => Promise.reject(this.#absent(error)));
    const status = response.statusCode ?? 0;
    const bridge = `The Hue bridge at ${this.address}`;
    if (status < 300) return answer;
    if (status === 401 || status === 403)
      throw new HueFault("key", `${bridge} no longer accepts AgentBeacon's key.`, "Run `agentbeacon hue pair` again.");
    if (status === 429 || status === 503) {
      const remedy = "AgentBeacon slows down. If it lasts, look for another app that floods the bridge.";
      const fault = new HueFault("busy", `${bridge} is too busy (HTTP ${status}).`, remedy);
      fault.retryAfterMs = Math.min(Number(response.headers["retry-after"]) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
      throw fault;
    }
    const said = response.headers["content-type"]?.includes("json") ? ` ${cutText(oneLine(answer), 200)}` : "";
    throw this.#unexpected(`HTTP ${status}${said}`, status === 404 ? "deleted" : "refused");
  }

  #unexpected(what: string, kind: "deleted" | "refused" = "refused"): HueFault {
    const remedy = "Check that it is a Hue bridge of the second generation or later, with current firmware.";
    return new HueFault(kind, `The Hue bridge at ${this.address} gave ${what}.`, remedy);
  }

  #absent(error: unknown): HueFault {
    if (error instanceof HueFault) return error;
    const remedy = "Check its power and its cable. If its address has changed, run `agentbeacon hue pair` again.";
    return new HueFault(
      "absent",
      `Cannot reach the Hue bridge at ${this.address}: ${oneLine(messageOf(error))}.`,
      remedy,
    );
  }
}
