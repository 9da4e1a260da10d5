import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseWhole } from "#files";
import { fields, text } from "../agents/payload.ts";
import { parseExports } from "../hook/shell-exports.ts";
import { takeHook } from "../hook/take-hook.ts";
import type { InstallPaths } from "../install-paths.ts";
import { log } from "../log.ts";
import { pathOf, type Spool } from "../paths.ts";
import { HookPipes, type HookRequest } from "./hook-pipes.ts";

/** The events that come with every tool call. The others are rare, and some wait for a transcript. */
const TOOL_EVENT = /tool|Execution$|FileEdit$/i;

/** Changes when the program in `dist` is replaced. */
function buildOf(dist: string): string {
  const found = statSync(join(dist, "hook.cjs"), { throwIfNoEntry: false });
  return `${found?.ino} ${found?.mtimeMs}`;
}

/** Does the work of tool calls' hooks in the courier's process. */
export class HandedHooks {
  /** Set once a hook has come from another build than this courier's. A courier of that build should take over. */
  successor?: InstallPaths;
  readonly #home: string;
  readonly #build: string;
  readonly #pipes: HookPipes;

  constructor({ home, dist }: InstallPaths, spool: Spool) {
    this.#home = home;
    this.#build = buildOf(dist);
    this.#pipes = new HookPipes(
      spool,
      (request) => this.#take(request),
      (problem) => log(home, "the hooks' pipes", problem),
    );
  }

  /** Call it now and then. Only the launcher uses the pipes. */
  keepOpen(): void {
    if (existsSync(pathOf(this.#home, "launcher"))) this.#pipes.keepOpen();
  }

  close(): void {
    this.#pipes.close();
  }

  #take({ pid, home, node, dist, named, event, exports, input }: HookRequest): boolean {
    // A copy of the home folder names this courier too.
    if (home !== this.#home && realpathSync(home) !== realpathSync(this.#home)) return false;
    const paths = { node, dist, home };
    if (buildOf(dist) !== this.#build) {
      this.successor = paths;
      return false;
    }
    const payload = fields(parseWhole(input.toString()));
    const isToolEvent = TOOL_EVENT.test(text(event, payload.hook_event_name) ?? "");
    const env = isToolEvent && Object.keys(payload).length > 0 && parseExports(exports);
    if (!env) return false;
    const warn = (problem: unknown): void => log(home, `hook ${named} ${event}`.trim(), problem);
    try {
      const { output, submit } = takeHook({ paths, named, event, payload, at: Date.now(), env, pid, warn });
      // Only the hook's own process can print.
      if (output !== undefined) return false;
      submit();
    } catch (error) {
      warn(error);
    }
    return true;
  }
}
