import { existsSync, type FSWatcher, rmSync, watch } from "node:fs";
import type { AskNews, AskNewsAnswer, LinkEvents, Observation } from "@agentbeacon/contract";
import { makeFolder, namesIn, readJson, writeJson } from "#files";
import type { Backlog } from "../courier/backlog.ts";
import type { Link } from "../courier/link.ts";
import type { Watch } from "../courier/watches.ts";
import { canSee, seemsRunning } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";
import { sessionOf } from "../spool/entry.ts";
import { type AnswerFile, type AskFile, askPath, closeAskFile, type PrintedFile } from "./ask-files.ts";
import { turnAnsweringOff } from "./mode.ts";
import { fateOf } from "./printed.ts";

const RETRY_MS = 2000;

/** While the gateway cannot be told, only the ends of this many asks are kept. It notices the others by itself. */
const MOST_CLOSED = 200;

export interface CarrierParts {
  spool: Spool;
  backlog: Backlog;
  link: Link;
  /** Reads what hooks have spooled, so that the watches are up to date. */
  takeIn(): void;
  /** Spools what the courier has seen of a session. */
  report(watch: Watch, observation: Observation): void;
  wake(): void;
  warn(problem: unknown): void;
}

interface Carried extends AskFile {
  /** `early`: the gateway did not have its dialog yet. */
  state: "new" | "early" | "offered";
}

/** Whether what the ask was made for is still on the screen. A dialog that was seen later is another, however alike. */
function isStillAsked({ offer: { actor, call, content }, at }: AskFile, watch: Watch | undefined): boolean {
  if (content.kind === "reply") return watch !== undefined && watch.turnAt === undefined && watch.dialogs.length === 0;
  return watch?.dialogs.some((dialog) => dialog.actor === actor && dialog.call === call && dialog.at <= at) ?? false;
}

/** The courier's part in answering: it takes asks to the gateway, and answers back to whoever holds each. */
export class AskCarrier {
  readonly #parts: CarrierParts;
  readonly #open = new Map<string, Carried>();
  /** By id, whether the answer was applied. The gateway has yet to hear of these. */
  readonly #closed = new Map<string, boolean>();
  #watcher?: FSWatcher;
  #posting?: Promise<void>;
  #retryAt = 0;

  constructor(parts: CarrierParts) {
    this.#parts = parts;
  }

  /** Whether it has an ask, or the gateway has yet to hear of one's end. */
  get hasAsks(): boolean {
    return this.#open.size + this.#closed.size > 0;
  }

  get isBusy(): boolean {
    return this.#posting !== undefined;
  }

  start(): void {
    this.#parts.link.on((event) => {
      if (event.name === "answer") this.#deliver(event.data);
      if (event.name !== "link") return;
      // The gateway keeps no text across a restart, and sends an answer again to whoever offers its ask again.
      for (const ask of this.#open.values()) ask.state = "new";
      this.#retryAt = 0;
      this.#parts.wake();
    });
  }

  async stop(): Promise<void> {
    this.#watcher?.close();
    await this.#posting;
  }

  /** The gateway has taken more observations, which may include the dialog of an ask that came early. */
  offerAgain(): void {
    for (const ask of this.#open.values()) if (ask.state === "early") ask.state = "new";
  }

  /** Without `isOn` it only closes what is open. */
  look(isOn: boolean): void {
    if (!isOn && !this.hasAsks) return;
    this.#read(isOn);
    if (!this.#posting && performance.now() >= this.#retryAt) this.#post();
    if (!this.#watcher) this.#watchFolder();
  }

  #watchFolder(): void {
    const { spool, wake, warn } = this.#parts;
    makeFolder(pathIn(spool, "asks"));
    this.#watcher = watch(pathIn(spool, "asks"), (_, name) => name?.startsWith(".") || wake()).on("error", warn);
  }

  #read(isOn: boolean): void {
    const { spool, takeIn } = this.#parts;
    // Listed first: a holder spools its dialog before it writes the ask, so every listed ask's dialog is then known.
    const files = namesIn(pathIn(spool, "asks")).map((name) => name.split(".") as [id: string, part: string]);
    if (files.length > 0) takeIn();
    for (const id of this.#open.keys()) {
      // Its holder could not write how it ended.
      if (!files.some(([each]) => each === id)) this.#noteClosed(id, false);
    }
    for (const [id, part] of files) {
      if (part === "applied" || part === "gone") this.#noteClosed(id, part === "applied");
      if (part !== "ask" || this.#closed.has(id)) continue;
      const ask = this.#open.get(id) ?? readJson<AskFile>(askPath(spool, id, "ask"));
      if (ask) this.#open.set(id, { state: "new", ...ask });
      const outcome = ask ? this.#outcomeOf(id, ask, isOn) : "gone";
      if (!outcome) continue;
      closeAskFile(spool, id, outcome);
      this.#noteClosed(id, existsSync(askPath(spool, id, "applied")));
    }
    for (const id of [...this.#closed.keys()].slice(0, -MOST_CLOSED)) this.#forget(id);
  }

  /** How the ask has ended, if it has and its holder cannot say so. */
  #outcomeOf(id: string, ask: AskFile, isOn: boolean): "applied" | "gone" | undefined {
    const { spool, backlog } = this.#parts;
    const watch = backlog.watches.get(sessionOf(ask.offer));
    // Asked before the files are read: a holder writes them before it exits.
    const isHeld = !ask.holder || !canSee(ask.holder) || seemsRunning(ask.holder);
    const printed = readJson<PrintedFile>(askPath(spool, id, "printed"));
    if (printed) return watch && isStillAsked(ask, watch) ? this.#confirm(ask, printed, watch) : "applied";
    // Once it has an answer, only its holder can say how it ends.
    const stays = existsSync(askPath(spool, id, "answer")) || (isOn && isStillAsked(ask, watch));
    return isHeld && stays ? undefined : "gone";
  }

  #confirm(ask: AskFile, printed: PrintedFile, watch: Watch): "applied" | "gone" | undefined {
    const { spool, report } = this.#parts;
    const { agent, sessionId, actor, call } = ask.offer;
    const fate = fateOf(ask, printed, watch);
    if (fate === "applied") report(watch, { kind: "unblocked", at: Date.now(), agent, sessionId, actor, call });
    if (fate !== "ignored") return fate;
    turnAnsweringOff(spool.home, agent, "its dialog stayed open after a hook had answered it.");
    return "gone";
  }

  #forget(id: string): void {
    this.#closed.delete(id);
    for (const part of ["ask", "answer", "printed", "applied", "gone"] as const)
      rmSync(askPath(this.#parts.spool, id, part), { force: true });
  }

  #noteClosed(id: string, applied: boolean): void {
    this.#open.delete(id);
    this.#closed.set(id, applied || this.#closed.get(id) === true);
  }

  #deliver({ id, hash, answer }: LinkEvents["answer"]): void {
    const { spool } = this.#parts;
    this.#read(true);
    if (!this.#open.has(id) || existsSync(askPath(spool, id, "answer"))) return;
    writeJson(askPath(spool, id, "answer"), { hash, answer } satisfies AnswerFile);
  }

  /** One offer at a time, in a request of its own, so that a long text on a slow link never holds up an observation. */
  #post(): void {
    const { backlog, link, wake, warn } = this.#parts;
    const isUnsent = ({ offer }: Carried): boolean =>
      backlog.queue.entries.some(
        ({ observation }) => observation.kind !== "activity" && sessionOf(observation) === sessionOf(offer),
      );
    const [id = "", ask] = [...this.#open].find(([, each]) => each.state === "new" && !isUnsent(each)) ?? [];
    const closed = [...this.#closed].map(([id, applied]) => ({ id, applied }));
    const { current } = link;
    if (!current || (!ask && closed.length === 0)) return;

    const body: AskNews = { link: current.name, offer: ask?.offer, closed };
    const tell = async (): Promise<void> => {
      const { early } = await current.post<AskNewsAnswer>("/api/v1/asks", body);
      const carried = this.#open.get(id);
      if (carried && link.current === current) carried.state = early ? "early" : "offered";
      for (const each of closed) this.#forget(each.id);
    };
    this.#posting = tell()
      .catch((error: unknown) => {
        this.#retryAt = performance.now() + RETRY_MS;
        // It goes to the end of the line, in case it is this offer that the gateway refuses.
        const carried = this.#open.get(id);
        if (carried && this.#open.delete(id)) this.#open.set(id, carried);
        warn(error);
      })
      .finally(() => {
        this.#posting = undefined;
        wake();
      });
  }
}
