// Codex's terminals share a daemon, which speaks JSON-RPC over a WebSocket on a Unix socket. Codex calls it experimental.
import { realpathSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { messageOf } from "@agentbeacon/contract";
import type WebSocket from "ws";
import { parseWhole, unlessGone } from "#files";
import { readInstalled } from "../../install/installed.ts";
import { type Fields, fields, text } from "../payload.ts";

export const DAEMON_ANSWERS_WITHIN_MS = 10_000;
const SOCKET = "app-server-control/app-server-control.sock";

/** How the daemon refuses a method or a field that it does not know. Its other errors have the same code. */
const NOT_UNDERSTOOD = /^Invalid request:|experimentalApi/;
const UNKNOWN_METHOD_OR_PARAMS = [-32601, -32602];

/** The daemon is there, but does not speak as expected. One that is absent, busy or restarting is no such fault. */
export class ChangedInterface extends Error {}

/** The daemon understood a call, and would not do it. */
class Refusal extends Error {}

/** A notification or, with an `id`, a request. */
export interface DaemonMessage {
  id?: number | string;
  method: string;
  params: Fields;
  emittedAtMs?: number;
}

/** `waiting` is a turn with an open dialog. A thread that runs in another process is `absent`. */
export type ThreadState = "absent" | "idle" | "busy" | "waiting";

export function stateOf(status: unknown): ThreadState {
  const { type, activeFlags } = fields(status);
  if (type === "notLoaded") return "absent";
  if (type === "idle" || type === "systemError") return "idle";
  if (type === "active" && Array.isArray(activeFlags)) return activeFlags.length > 0 ? "waiting" : "busy";
  throw new ChangedInterface(`it gives a thread's status as ${JSON.stringify(status)}`);
}

function errorOf(method: string, { code, message }: Fields): Error {
  const said = `it refused ${method}: ${String(message).slice(0, 120)}`;
  const isChange = UNKNOWN_METHOD_OR_PARAMS.includes(Number(code)) || NOT_UNDERSTOOD.test(String(message));
  return isChange ? new ChangedInterface(said) : new Refusal(`Codex's daemon is there, but ${said}`);
}

/** One connection. It answers no request by itself, not even with an error: any reply would close that dialog. */
export class Daemon {
  onMessage = (_message: DaemonMessage): void => {};
  /** The connection has ended, other than by `close`. */
  onLost = (_why: Error): void => {};
  readonly #socket: WebSocket;
  readonly #calls = new Map<unknown, (reply: Fields | Error) => void>();
  #lastId = 0;
  #ended?: Error;

  private constructor(socket: WebSocket) {
    this.#socket = socket;
  }

  /** Undefined if no daemon listens there. */
  static async open(path: string): Promise<Daemon | undefined> {
    // It is a link, since a socket's own path may be only about 100 bytes long.
    const target = unlessGone(() => realpathSync(path));
    if (!target) return undefined;
    const { default: WebSocket } = await import("ws");
    const socket = new WebSocket("ws://localhost/", {
      createConnection: () => connect(target),
      handshakeTimeout: DAEMON_ANSWERS_WITHIN_MS,
      perMessageDeflate: false,
    });
    const daemon = new Daemon(socket);
    try {
      await daemon.#begin();
      return daemon;
    } catch (error) {
      daemon.close();
      if ((error as NodeJS.ErrnoException).code === "ECONNREFUSED") return undefined;
      throw error;
    }
  }

  async #begin(): Promise<void> {
    await new Promise((resolve, reject) => {
      this.onLost = reject;
      this.#socket
        .on("open", resolve)
        .on("message", (data) => this.#receive(String(data)))
        .on("error", (error) => this.#lose(error))
        .on("close", () => this.#lose(new Error("Codex's daemon has closed the connection.")))
        .on("unexpected-response", (_, { statusCode = 0 }) => {
          const said = `it met a WebSocket with HTTP ${statusCode}`;
          this.#lose(
            statusCode < 500 ? new ChangedInterface(said) : new Error(`Codex's daemon is not ready: ${said}.`),
          );
        });
    });
    // Without `experimentalApi`, a request leaves out the further permissions that its command would get.
    const capabilities = { experimentalApi: true };
    await this.call("initialize", { clientInfo: { name: "agentbeacon", version: "1" }, capabilities });
    this.send({ method: "initialized" });
  }

  get isOpen(): boolean {
    return !this.#ended;
  }

  send(message: object): void {
    if (this.#ended) throw this.#ended;
    this.#socket.send(JSON.stringify(message));
  }

  call(method: string, params: object): Promise<Fields> {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.send({ id, method, params });
      const silent = (): void => this.#lose(new Error(`Codex's daemon did not answer ${method} in time.`));
      const timer = setTimeout(silent, DAEMON_ANSWERS_WITHIN_MS);
      this.#calls.set(id, (reply) => {
        clearTimeout(timer);
        this.#calls.delete(id);
        if (reply instanceof Error) reject(reply);
        else if (reply.error) reject(errorOf(method, fields(reply.error)));
        else resolve(fields(reply.result));
      });
    });
  }

  /** Unlike `thread/resume`, this never loads a second copy of a thread that runs in another process. */
  async stateOf(threadId: string): Promise<ThreadState> {
    try {
      return stateOf(fields((await this.call("thread/read", { threadId })).thread).status);
    } catch (error) {
      if (error instanceof Refusal && /thread not (?:loaded|found)|invalid thread id/.test(error.message))
        return "absent";
      throw error;
    }
  }

  /** What has been sent is still delivered. */
  close(): void {
    this.#end(new Error("the connection to Codex's daemon is closed."));
  }

  #end(why: Error): void {
    if (this.#ended) return;
    this.#ended = why;
    for (const settle of this.#calls.values()) settle(why);
    this.#socket.close();
    // A daemon that hangs would otherwise keep the courier from exiting.
    setTimeout(() => this.#socket.terminate(), 1000).unref();
  }

  #lose(why: Error): void {
    if (this.#ended) return;
    this.#end(why);
    this.onLost(why);
  }

  #receive(data: string): void {
    if (this.#ended) return;
    try {
      const message = fields(parseWhole(data));
      const method = text(message.method);
      if (method) this.onMessage({ ...message, method, params: fields(message.params) });
      else if ("id" in message) this.#calls.get(message.id)?.(message);
      else throw new ChangedInterface("it sent a message that is not JSON-RPC");
    } catch (error) {
      this.#lose(error instanceof Error ? error : new Error(messageOf(error)));
    }
  }
}

/**
 * Connects to the daemon that runs this thread, if any does. Only the folders that `connect` recorded are tried: a
 * project can set a hook's CODEX_HOME.
 */
export async function daemonOf(home: string, threadId: string): Promise<Daemon | undefined> {
  const files = Object.entries(readInstalled(home)).filter(([, { agent }]) => agent === "codex");
  for (const folder of new Set(files.map(([path]) => dirname(path)))) {
    const daemon = await Daemon.open(join(folder, SOCKET));
    let runsIt = false;
    try {
      runsIt = daemon !== undefined && (await daemon.stateOf(threadId)) !== "absent";
      if (runsIt) return daemon;
    } finally {
      if (!runsIt) daemon?.close();
    }
  }
  return undefined;
}
