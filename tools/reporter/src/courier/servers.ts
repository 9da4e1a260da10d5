import type { ObservationDraft } from "../agents/adapter.ts";
import { inSamePeriod, type ProcessTree } from "../os/process-tree.ts";
import { canSee } from "../os/processes.ts";
import { processesOf } from "./command-start.ts";
import type { Watch } from "./watches.ts";

const LOOK_EVERY_MS = 5000;
const SERVER_AFTER_MS = 30_000;

/** Tests and builds start servers of their own, and still end. */
const ENDS_BY_ITSELF = /\b(?:tests?|specs?|e2e|pytest|vitest|jest|playwright|cypress|rspec|build|bench\w*)\b/;

/** Finds out that a background command is a server, which an attended session's result need not wait for. */
export class ServerFinder {
  readonly #tree: ProcessTree;
  readonly #anyListens: (pids: readonly number[]) => boolean;
  /** By task, since when its command has listened on a port. */
  readonly #listening = new Map<string, number>();
  #lookedAt?: number;

  constructor(tree: ProcessTree, anyListens: (pids: readonly number[]) => boolean) {
    this.#tree = tree;
    this.#anyListens = anyListens;
  }

  look({ process: agent, attended, commands = {} }: Watch, now: number): ObservationDraft[] {
    const waitedFor = Object.entries(commands).filter(([, command]) => !ENDS_BY_ITSELF.test(command));
    if (!attended || !agent || !canSee(agent) || waitedFor.length === 0) return [];
    if (inSamePeriod(this.#lookedAt, now, LOOK_EVERY_MS)) return [];
    this.#lookedAt = now;
    return waitedFor.flatMap(([id, command]): ObservationDraft[] => {
      const listens = this.#anyListens(processesOf(command, agent.pid, this.#tree, now).map(({ pid }) => pid));
      const since = this.#listening.get(id) ?? now;
      if (listens) this.#listening.set(id, since);
      else this.#listening.delete(id);
      const isServer = listens && now - since >= SERVER_AFTER_MS;
      return isServer ? [{ kind: "task_started", background: { id, type: "shell", endless: true } }] : [];
    });
  }
}
