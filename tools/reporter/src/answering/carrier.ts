import { existsSync, type FSWatcher, rmSync, watch } from "node:fs";
import { type AskNews, type AskNewsAnswer, LIMITS, type LinkEvents } from "@agentbeacon/contract";
import { makeFolder, namesIn, readJson, writeJson } from "#files";
import type { Backlog } from "../courier/backlog.ts";
import type { Link } from "../courier/link.ts";
import type { Watch } from "../courier/watches.ts";
import { canSee, seemsRunning } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";
import { sessionOf } from "../spool/entry.ts";
import { type AnswerFile, type AskFile, askPath, closeAskFile } from "./ask-files.ts";

const RETRY_MS = 2000;

export interface CarrierParts {
  spool: Spool;
  backlog: Backlog;
  link: Link;
  /** Reads what hooks have spooled, so that the watches are up to date. */
  takeIn(): void;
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
    const { spool, backlog, takeIn } = this.#parts;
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
      const isHeld = ask && (!ask.holder || !canSee(ask.holder) || seemsRunning(ask.holder));
      // Once it has an answer, only its holder can say how it ends.
      const isAnswered = existsSync(askPath(spool, id, "answer"));
      if (isHeld && (isAnswered || (isOn && isStillAsked(ask, backlog.watches.get(sessionOf(ask.offer)))))) continue;
      closeAskFile(spool, id, "gone");
      this.#noteClosed(id, existsSync(askPath(spool, id, "applied")));
    }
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
    const { spool, backlog, link, wake, warn } = this.#parts;
    const isUnsent = ({ offer }: Carried): boolean =>
      backlog.queue.entries.some(
        ({ observation }) => observation.kind !== "activity" && sessionOf(observation) === sessionOf(offer),
      );
    const [id = "", ask] = [...this.#open].find(([, each]) => each.state === "new" && !isUnsent(each)) ?? [];
    const closed = [...this.#closed].slice(0, LIMITS.observationsPerBatch).map(([id, applied]) => ({ id, applied }));
    const { current } = link;
    if (!current || (!ask && closed.length === 0)) return;

    const body: AskNews = { link: current.name, offer: ask?.offer, closed };
    const tell = async (): Promise<void> => {
      const { early } = await current.post<AskNewsAnswer>("/api/v1/asks", body);
      const carried = this.#open.get(id);
      if (carried && link.current === current) carried.state = early ? "early" : "offered";
      for (const each of closed) {
        this.#closed.delete(each.id);
        for (const part of ["ask", "answer", "applied", "gone"] as const)
          rmSync(askPath(spool, each.id, part), { force: true });
      }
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
