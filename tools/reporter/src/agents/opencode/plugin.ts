import { findAgentProcess } from "../../hook/agent-process.ts";
import { type HookMemory, toolCallsOf } from "../../hook/memory.ts";
import { readHook } from "../../hook/read-hook.ts";
import type { InstallPaths } from "../../install-paths.ts";
import { log } from "../../log.ts";
import { settingsOrCautious } from "../../settings.ts";
import { noteHook } from "../../spool/state.ts";
import { submitForHook } from "../../spool/submit.ts";
import { type Fields, fields } from "../payload.ts";
import { opencode } from "./adapter.ts";
import { Answers } from "./answers.ts";
import type { PluginContext } from "./api.ts";

type Callback = (input?: unknown, output?: unknown) => Promise<void>;
export type Plugin = (context: PluginContext) => Promise<Record<string, Callback>>;

const CALLBACKS = [
  "chat.message",
  "tool.execute.before",
  "tool.execute.after",
  "experimental.text.complete",
  "dispose",
];

/** OpenCode also sends an event for every token that it streams. */
const EVENTS = /^(?:session\.(?:created|updated|deleted|status|error|idle)$|permission\.|question\.)/;

/** The plugin for one installation. It runs inside OpenCode, so no fault may escape it. */
export function agentBeacon(paths: InstallPaths): Plugin {
  return async (context) => {
    const { directory } = context;
    const memories = new Map<string, HookMemory>();
    const memoryOf = (name: string): HookMemory => {
      const memory = memories.get(name) ?? new Map();
      memories.set(name, memory);
      return memory;
    };
    const warn = (error: unknown): void => log(paths.home, "opencode plugin", error);
    const report = (payload: Fields): void => {
      try {
        const { submissions, statusCall } = readHook({
          agent: "opencode",
          adapter: opencode,
          payload: { ...payload, directory },
          at: Date.now(),
          env: process.env,
          warn,
          memoryOf,
          findAgentProcess: () => findAgentProcess(opencode, process.env, process.pid),
          callsOf: (pid) => toolCallsOf(paths.home, pid, warn),
          settings: () => settingsOrCautious(paths.home),
        });
        // OpenCode goes on to use this very object.
        if (statusCall) Object.assign(fields(fields(payload.output).args), JSON.parse(JSON.stringify(statusCall)));
        answers.prepare(submissions);
        submitForHook(paths, submissions, process.env);
        if (submissions.length > 0) noteHook(paths.home, "opencode");
      } catch (error) {
        warn(error);
      }
    };
    const answers = new Answers({ paths, context, env: process.env, warn });
    const take = (payload: Fields): void => answers.follow(payload, () => report(payload));
    const wrap =
      (name: string): Callback =>
      async (input, output) =>
        take({ type: `hook:${name}`, input, output });
    return {
      ...Object.fromEntries(CALLBACKS.map((name) => [name, wrap(name)])),
      async event(input) {
        const event = fields(fields(input).event);
        if (EVENTS.test(String(event.type))) take(event);
      },
    };
  };
}
