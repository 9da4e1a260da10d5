import type { Surroundings } from "../../answering/answerer.ts";
import { type HeldAsk, holdAsk } from "../../answering/held-ask.ts";
import type { Watch, WatchedDialog } from "../../courier/watches.ts";
import { fields, list, text } from "../payload.ts";
import { ChangedInterface, type Daemon, type DaemonMessage, daemonOf, stateOf, type ThreadState } from "./daemon.ts";
import { OpenRequest } from "./open-request.ts";
import { REQUESTS, type RequestAsk, type RequestSources } from "./requests.ts";

interface Followed {
  request: OpenRequest;
  itemId: string;
  /** Absent while it is being read, and if only the terminal can answer it. */
  ask?: RequestAsk;
  offered?: { dialogAt: number; held?: HeldAsk };
  answer?: "under way" | "given";
}

/** A subagent's dialog would stay on the screen after an answer from elsewhere. */
export const mainDialogs = ({ dialogs }: Watch): WatchedDialog[] =>
  dialogs.filter(({ actor, toolId }) => !actor && toolId);

/**
 * Holds an ask for each request of one thread whose dialog the hooks have reported. The daemon keeps a thread loaded
 * for whoever subscribes to it, so this ends with the thread's dialogs, or with its turn.
 */
export class ThreadAsks {
  readonly #watch: Watch;
  readonly #surroundings: Surroundings;
  readonly #requests = new Map<DaemonMessage["id"], Followed>();
  #daemon?: Daemon;
  #isSubscribed = false;
  #isWanted = true;
  #isOver = false;

  /** `warn` is given every fault. */
  constructor(watch: Watch, surroundings: Surroundings) {
    this.#watch = watch;
    this.#surroundings = surroundings;
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  start(): void {
    this.#connect().catch(this.#fail);
  }

  /** Ends it as soon as no answer is under way. */
  release(): void {
    this.#isWanted = false;
    this.look();
  }

  stop(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    for (const { offered, answer } of this.#requests.values()) if (!answer) offered?.held?.close("gone");
    const daemon = this.#daemon;
    if (!daemon) return;
    // If the connection is lost already, so is the subscription.
    if (this.#isSubscribed && daemon.isOpen)
      daemon.send({ id: "last", method: "thread/unsubscribe", params: { threadId: this.#watch.sessionId } });
    daemon.close();
    for (const { request } of this.#requests.values()) request.abandon();
  }

  look(): void {
    if (this.#isOver) return;
    const all = [...this.#requests.values()];
    const dialogs = this.#isWanted ? mainDialogs(this.#watch) : [];
    const open = all.filter(({ request }) => request.isOpen);
    for (const each of all.filter(({ answer }) => !answer)) {
      // One call can raise several requests, and the hooks do not tell which dialog is which.
      const isAlone = each.request.isOpen && !open.some((other) => other !== each && other.itemId === each.itemId);
      const dialog = isAlone ? dialogs.find(({ toolId }) => toolId === each.itemId) : undefined;
      if (each.offered?.dialogAt === dialog?.at) continue;
      each.offered?.held?.close("gone");
      each.offered = dialog && each.ask && { dialogAt: dialog.at, held: this.#hold(each, each.ask, dialog) };
    }
    if (dialogs.length === 0 && !all.some(({ answer }) => answer === "under way")) this.stop();
  }

  readonly #fail = (error: unknown): void => {
    if (this.#isOver) return;
    this.stop();
    this.#surroundings.warn(error);
  };

  async #connect(): Promise<void> {
    const { sessionId } = this.#watch;
    const daemon = await daemonOf(this.#surroundings.spool.home, sessionId);
    if (!daemon || this.#isOver) {
      daemon?.close();
      return this.stop();
    }
    this.#daemon = daemon;
    daemon.onLost = this.#fail;
    daemon.onMessage = (message) => this.#hear(daemon, message);
    this.#noteState(daemon, await daemon.stateOf(sessionId));
  }

  #noteState(daemon: Daemon, state: ThreadState): void {
    if (state === "absent" || state === "idle") this.release();
    if (state !== "waiting" || this.#isSubscribed || this.#isOver) return;
    this.#isSubscribed = true;
    // The daemon then repeats the thread's open requests.
    daemon.call("thread/resume", { threadId: this.#watch.sessionId, excludeTurns: true }).catch(this.#fail);
  }

  #hear(daemon: Daemon, message: DaemonMessage): void {
    const { id, method, params } = message;
    const read = REQUESTS.get(method);
    if (read && (id === undefined || !text(params.threadId) || !text(params.itemId)))
      throw new ChangedInterface(`its ${method} does not say what it is for`);
    if (params.threadId !== this.#watch.sessionId) return;
    if (method === "thread/status/changed") this.#noteState(daemon, stateOf(params.status));
    if (read && !this.#requests.has(id)) {
      const followed: Followed = { request: new OpenRequest(daemon, message), itemId: String(params.itemId) };
      this.#requests.set(id, followed);
      Promise.resolve(read(params, this.#sources(daemon)))
        .then((ask) => {
          followed.ask = ask;
          this.look();
        })
        .catch(this.#fail);
    }
    for (const { request } of this.#requests.values()) request.hear(message);
    if (method === "serverRequest/resolved") this.look();
  }

  #sources(daemon: Daemon): RequestSources {
    const { sessionId: threadId, transcript } = this.#watch;
    return {
      transcript: transcript?.path,
      // No other method gives an item that is still in progress.
      async readTurn() {
        const initialTurnsPage = { limit: 1, itemsView: "full" };
        const resumed = await daemon.call("thread/resume", { threadId, excludeTurns: true, initialTurnsPage });
        const turns = fields(resumed.initialTurnsPage).data;
        if (!Array.isArray(turns)) throw new ChangedInterface("it does not give a thread's open turn");
        return { folder: text(resumed.cwd), items: list(turns).flatMap(({ items }) => list(items)) };
      },
    };
  }

  #hold(followed: Followed, ask: RequestAsk, { call, at }: WatchedDialog): HeldAsk | undefined {
    const { spool, sendText, warn } = this.#surroundings;
    const { agent, sessionId } = this.#watch;
    const held = holdAsk({ spool, draft: ask.draft, sendText: sendText(this.#watch), at, agent, sessionId, call });
    held?.answer
      .then(async (answer) => {
        if (!answer || this.#isOver || followed.offered?.held !== held) return;
        followed.answer = "under way";
        try {
          held.close((await followed.request.answer(ask, answer)) ? "applied" : "gone");
        } finally {
          followed.answer = "given";
          held.close("gone");
        }
        this.look();
      })
      .catch((error: unknown) => {
        this.stop();
        warn(error);
      });
    return held;
  }
}
