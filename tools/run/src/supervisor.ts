import { rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { LIMITS, messageOf, type Observation } from "@agentbeacon/contract";
import { requireConnection } from "../../reporter/src/connection.ts";
import { namesIn, writeJson } from "../../reporter/src/files.ts";
import { log } from "../../reporter/src/log.ts";
import { identify, type ProcessId, processes } from "../../reporter/src/processes.ts";
import { type Site, thisSite } from "../../reporter/src/site.ts";
import { type Submission, submit } from "../../reporter/src/submit.ts";
import { readJournal, runFileOf, type Supervision } from "../../reporter/src/supervision.ts";
import { warn } from "./child.ts";

/** What `run` and `acp` share: a file that those beneath them read, and a way to the gateway that never stops the work. */
export class Supervisor {
  readonly site: Site = thisSite();
  readonly id: ProcessId = identify(process.pid) ?? { pid: process.pid, started: String(Date.now()) };
  readonly file: string = runFileOf(this.site.home, this.id);
  readonly journal: string = `${this.file}l`;
  #connected = false;
  #supervision?: Supervision;
  readonly #warned = new Set<string>();

  start(supervision: Supervision): void {
    this.guarded(() => {
      requireConnection();
      this.#connected = true;
    });
    this.announce(supervision);
    this.guarded(() => this.#sweep());
  }

  announce(supervision: Supervision): void {
    this.#supervision = supervision;
    this.guarded(() => writeJson(this.file, supervision));
  }

  /** Whether they are in the spool. */
  report(submissions: readonly Submission[]): boolean {
    return this.#connected && this.guarded(() => submit(this.site, submissions));
  }

  /** What hooks, the status tool and `report` have said beneath it. */
  heard(): Observation[] {
    let heard: Observation[] = [];
    this.guarded(() => {
      heard = readJournal(this.journal);
    });
    return heard;
  }

  /** The file stays, for the hooks that are still on their way and for work that was left running. */
  end(): void {
    if (this.#supervision) this.announce({ ...this.#supervision, endedAt: Date.now() });
    this.guarded(() => rmSync(this.journal, { force: true }));
  }

  log(problem: unknown): void {
    log(this.site.home, "supervisor", problem);
  }

  /** A fault of ours, such as a full disk, is said once and must not cost the person their run. */
  guarded(action: () => void): boolean {
    try {
      action();
      return true;
    } catch (error) {
      const cause = String((error as NodeJS.ErrnoException).code ?? error);
      if (!this.#warned.has(cause)) warn(`the command runs, but cannot be reported: ${messageOf(error)}`);
      this.#warned.add(cause);
      return false;
    }
  }

  /** Deletes the files of supervisors that ended longer ago than any wait can last. */
  #sweep(): void {
    const folder = dirname(this.file);
    for (const path of namesIn(folder).map((name) => join(folder, name))) {
      const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age < LIMITS.longestWaitMs) continue;
      const owner = processes.find(Number.parseInt(basename(path), 10));
      if (!owner || !path.startsWith(runFileOf(this.site.home, owner))) rmSync(path, { force: true });
    }
  }
}
