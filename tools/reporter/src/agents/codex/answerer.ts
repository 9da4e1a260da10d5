import { setTimeout as sleep } from "node:timers/promises";
import type { CourierAnswerer, Surroundings } from "../../answering/answerer.ts";
import { turnAnsweringOff } from "../../answering/mode.ts";
import type { Watch } from "../../courier/watches.ts";
import { seemsRunning } from "../../os/processes.ts";
import { ChangedInterface, DAEMON_ANSWERS_WITHIN_MS, daemonOf } from "./daemon.ts";
import { mainDialogs, ThreadAsks } from "./thread-asks.ts";

/** While nothing new is heard of a session, the daemon is tried this long after the last try, and then ever more rarely. */
const FIRST_RETRY_MS = 2000;
const LOOK_MS = 100;

interface Tries {
  /** What had last happened in the session. */
  after: number;
  count: number;
  nextAt: number;
}

/** Counts a try, if one is due. */
function mayTry(tries: WeakMap<Watch, Tries>, watch: Watch, after: number): boolean {
  const last = tries.get(watch);
  const { count = 0, nextAt = 0 } = last?.after === after ? last : {};
  if (performance.now() < nextAt) return false;
  tries.set(watch, { after, count: count + 1, nextAt: performance.now() + FIRST_RETRY_MS * 2 ** count });
  return true;
}

/** The process that runs a session's hooks has a terminal if it is not a daemon. */
const mayBeInDaemon = ({ attended, process }: Watch): boolean =>
  attended === true && process !== undefined && !process.terminal && seemsRunning(process);

/** Answers through Codex's daemon, as one more of its clients, so the terminal keeps its dialog. */
export class CodexAnswerer implements CourierAnswerer {
  readonly #surroundings: Surroundings;
  readonly #threads = new Map<Watch, ThreadAsks>();
  readonly #dialogTries = new WeakMap<Watch, Tries>();
  readonly #replyTries = new WeakMap<Watch, Tries>();
  /** The pid of the daemon that was found to run each session. */
  readonly #foundIn = new WeakMap<Watch, number | undefined>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = { ...surroundings, warn: (problem) => this.#report(problem, surroundings) };
  }

  follow(watches: Watch[]): void {
    for (const [watch, thread] of this.#threads) {
      if (watches.includes(watch)) thread.look();
      else thread.release();
      if (thread.isOver) this.#threads.delete(watch);
    }
    for (const watch of watches) {
      const dialogs = mainDialogs(watch);
      if (dialogs.length === 0 || this.#threads.has(watch) || !mayBeInDaemon(watch)) continue;
      if (!mayTry(this.#dialogTries, watch, Math.max(...dialogs.map(({ at }) => at)))) continue;
      const thread = new ThreadAsks(watch, this.#surroundings);
      this.#threads.set(watch, thread);
      thread.start();
    }
  }

  takesReply(watch: Watch): boolean {
    if (!mayBeInDaemon(watch)) return false;
    const { spool, warn } = this.#surroundings;
    const pid = watch.process?.pid;
    if (this.#foundIn.get(watch) === pid) return true;
    if (mayTry(this.#replyTries, watch, watch.stop?.at ?? 0)) {
      daemonOf(spool.home, watch.sessionId).then((daemon) => {
        if (daemon) this.#foundIn.set(watch, pid);
        daemon?.close();
      }, warn);
    }
    return false;
  }

  async reply(watch: Watch, text: string): Promise<void> {
    try {
      await this.#startTurn(watch, text);
    } catch (error) {
      this.#foundIn.delete(watch);
      if (error instanceof ChangedInterface) this.#surroundings.warn(error);
      throw error;
    }
  }

  stop(): void {
    for (const thread of this.#threads.values()) thread.stop();
    this.#threads.clear();
  }

  async #startTurn(watch: Watch, text: string): Promise<void> {
    const { sessionId: threadId } = watch;
    const lastPrompt = (): unknown => watch.recap.findLast(({ observation }) => observation.kind === "prompt")?.seq;
    const before = lastPrompt();
    const daemon = await daemonOf(this.#surroundings.spool.home, threadId);
    if (!daemon) throw new Error("Codex's daemon no longer runs the session, so it got no reply.");
    try {
      // A turn lasts until all its Stop hooks have returned, and `turn/start` would add the text to a turn that runs.
      for (const end = performance.now() + DAEMON_ANSWERS_WITHIN_MS; ; await sleep(LOOK_MS)) {
        const isIdle = (await daemon.stateOf(threadId)) === "idle";
        if (lastPrompt() !== before || performance.now() > end)
          throw new Error("Codex is busy with another turn, so it got no reply.");
        if (isIdle) break;
      }
      await daemon.call("turn/start", { threadId, input: [{ type: "text", text }] });
    } finally {
      daemon.close();
    }
  }

  #report(problem: unknown, { spool, warn }: Surroundings): void {
    if (!(problem instanceof ChangedInterface)) {
      warn(problem);
      return;
    }
    this.stop();
    try {
      turnAnsweringOff(spool.home, "codex", `Codex's daemon is not as expected: ${problem.message}.`);
    } catch (error) {
      warn(error);
    }
  }
}
