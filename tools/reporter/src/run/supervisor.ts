import { randomUUID } from "node:crypto";
import { existsSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { codeOf, LIMITS, messageOf, type Observation, type Session } from "@agentbeacon/contract";
import { requireConnection } from "#client";
import { namesIn, writeJson } from "#files";
import { readWatches } from "../courier/saved-watches.ts";
import { lastWordOnStop } from "../courier/transcript-reader.ts";
import { type InstallPaths, ownInstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { identify, type ProcessId, processes } from "../os/processes.ts";
import type { Spool } from "../paths.ts";
import { isIgnoredCommand, isIgnoredFolder } from "../privacy/ignored.ts";
import { settingsOrCautious } from "../settings.ts";
import { uniqueName } from "../spool/append.ts";
import { spoolFor } from "../spool/choose.ts";
import { directDelivery } from "../spool/direct.ts";
import { sessionOf } from "../spool/entry.ts";
import { SpoolFault, type Submission, submit } from "../spool/submit.ts";
import { awaitAnswer } from "../status-tool/declare.ts";
import { warn } from "./child.ts";
import { hasMissed, readJournal, runFileOf, type Supervision } from "./supervision.ts";

/**
 * How long to wait for the gateway's answer. The result must be delivered before exit, since a CI job's end kills the
 * courier too.
 */
const ANSWER_MS = 3000;

/** What `run` and `acp` share: a file that those beneath them read, and a way to the gateway that never stops the work. */
export class Supervisor {
  readonly paths: InstallPaths = ownInstallPaths();
  readonly id: ProcessId = identify(process.pid) ?? { pid: process.pid, started: String(Date.now()) };
  readonly #homeFile = runFileOf(this.paths.home, this.id);
  /** A second copy, for when the home folder cannot be written. */
  readonly #spareFile = join(tmpdir(), `agentbeacon-run-${randomUUID()}.json`);
  readonly journal: string = `${this.#homeFile}l`;
  /** The file for those beneath it to read. */
  file: string = this.#homeFile;
  #connected = false;
  #ignored = false;
  #unwritable = false;
  #unreadable = false;
  #spool?: Spool;
  #supervision?: Supervision;
  /** What the spool could not take goes straight to the gateway, in order. This resolves to the last one's session. */
  #direct: Promise<Session | undefined> = Promise.resolve(undefined);
  readonly #warned = new Set<string>();

  start(supervision: Supervision): void {
    this.guarded(() => {
      const { ignoredFolders } = settingsOrCautious(this.paths.home);
      this.#ignored = isIgnoredCommand(process.env) || isIgnoredFolder(process.cwd(), ignoredFolders);
    });
    this.#connected = !this.#ignored && this.guarded(() => requireConnection());
    this.#unwritable = !this.guarded(() => {
      this.#spool = spoolFor(this.paths.home, process.env);
    });
    this.announce(supervision);
    if (!existsSync(this.#homeFile)) this.file = this.#spareFile;
    this.guarded(() => this.#sweep());
  }

  announce(given: Supervision): void {
    const supervision = {
      ...given,
      pid: process.pid,
      ignored: this.#ignored,
      spoolFolder: this.#spool?.folder,
      flags: [this.#homeFile, this.#spareFile],
    };
    this.#supervision = supervision;
    if (!this.guarded(() => writeJson(this.#homeFile, supervision))) this.#unwritable = true;
    try {
      writeJson(this.#spareFile, supervision);
    } catch (error) {
      this.log(`cannot keep a second copy of the run's file: ${messageOf(error)}`);
    }
  }

  /**
   * Sends observations. Returns the spool if it took them, and undefined if they went directly or there is no gateway.
   */
  report(submissions: readonly Submission[]): Spool | undefined {
    if (!this.#connected) return undefined;
    try {
      return submit(this.paths, submissions, process.env, this.#spool?.folder);
    } catch (error) {
      if (!(error instanceof SpoolFault)) throw error;
      this.#unwritable = true;
      this.#warnOnce(error);
      const attempt = directDelivery(this.paths.home, error.unspooled, process.env);
      this.#direct = this.#direct
        .then(() => attempt(AbortSignal.timeout(ANSWER_MS)))
        .then(
          (result) => (result && "answer" in result ? result.answer.session : undefined),
          (cause: unknown) => void this.#warnOnce(cause),
        );
      return undefined;
    }
  }

  /** Waits for what had to go straight to the gateway. */
  sent(): Promise<unknown> {
    return this.#direct;
  }

  /**
   * Reports the run's end, and returns the gateway's view of the session if it answers in time. Only the gateway knows
   * of a wait that was resolved by its handle.
   */
  async reportEnd(observation: Observation): Promise<Session | undefined> {
    const answerTo = uniqueName();
    const spool = this.report([{ observation, answerTo }]);
    if (!spool) return this.#direct;
    try {
      const answer = await awaitAnswer(spool, answerTo, observation.at, ANSWER_MS);
      return "session" in answer ? answer.session : undefined;
    } catch (error) {
      return void this.log(error);
    }
  }

  /** What hooks, the status tool and `report` have said beneath it. */
  heard(): Observation[] {
    let heard: Observation[] = [];
    this.#unreadable ||= !this.guarded(() => {
      if (existsSync(this.journal)) heard = readJournal(this.journal);
    });
    return heard;
  }

  /**
   * `heard`, with what the transcript says of the last Stop put right after it. The courier tells the gateway the same,
   * but too late for the journal if the agent exits at once.
   */
  withLastWord(heard: Observation[]): Observation[] {
    const index = heard.findLastIndex(({ kind, actor }) => kind === "turn_ended" && !actor);
    const stop = heard[index];
    if (!stop || !this.#spool) return heard;
    try {
      // Only the courier's watch knows where the transcript is.
      const watch = readWatches(this.#spool).watches.find((each) => sessionOf(each) === sessionOf(stop));
      if (!watch) return heard;
      const word = lastWordOnStop({ ...watch, stop: { at: stop.at, canWait: false } }, { ...stop, at: Date.now() });
      return heard.toSpliced(index + 1, 0, ...word.map((each) => ({ ...each, at: stop.at })));
    } catch (error) {
      this.log(error);
      return heard;
    }
  }

  /**
   * `missed`: an observation made under this supervisor may be lost. `unwritable`: the supervisor's own writes have
   * failed.
   */
  hearing(): { missed: boolean; unwritable: boolean } {
    // Without the file, those beneath it report as sessions of their own.
    const missed = this.#unreadable || !existsSync(this.file) || (!!this.#supervision && hasMissed(this.#supervision));
    return { missed, unwritable: this.#unwritable };
  }

  /** The file in the home folder stays, for the hooks that are still on their way and for work that was left running. */
  end(): void {
    const ended = { ...this.#supervision, endedAt: Date.now() };
    this.guarded(() => writeJson(this.#homeFile, ended));
    for (const path of [this.journal, this.#spareFile].filter(existsSync)) this.guarded(() => rmSync(path));
  }

  log(problem: unknown): void {
    log(this.paths.home, "supervisor", problem);
  }

  /** A fault of ours, such as a full disk, is said once and must not stop the person's command. */
  guarded(action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      this.#warnOnce(error);
      return false;
    }
  }

  #warnOnce(error: unknown): void {
    const cause = codeOf(error instanceof SpoolFault ? error.cause : error) ?? String(error);
    if (!this.#warned.has(cause)) warn(`the command runs, but cannot be reported in full: ${messageOf(error)}`);
    this.#warned.add(cause);
  }

  /** Deletes the files of supervisors that ended longer ago than any wait can last. */
  #sweep(): void {
    const folder = dirname(this.#homeFile);
    for (const path of namesIn(folder).map((name) => join(folder, name))) {
      const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age < LIMITS.longestWaitMs) continue;
      const owner = processes.find(Number.parseInt(basename(path), 10));
      if (!owner || !path.startsWith(runFileOf(this.paths.home, owner))) rmSync(path, { force: true });
    }
  }
}
