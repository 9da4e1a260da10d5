import { unlinkSync } from "node:fs";
import { encodePart } from "@agentbeacon/contract";
import { appendLine, readJsonLines, unlessGone } from "#files";
import { processView } from "../os/processes.ts";
import { pathOf } from "../paths.ts";

/** Values that one hook stores for later hooks of the same session. A plain Map fits this interface. */
export interface HookMemory {
  get(key: string): unknown;
  set(key: string, value: unknown): void;
  delete(key: string): void;
  keys(): Iterable<string>;
  clear(): void;
}

/** A HookMemory stored as a file of changes. Parallel hooks only append to it, so none undoes another's change. */
export function fileMemory(home: string, name: string, warn: (problem: unknown) => void): HookMemory {
  const path = pathOf(home, "memories", `${encodePart(name)}.jsonl`);
  // On a full disk, log the error and go on without the memory, so that the hook still reports.
  const attempt = <T>(action: () => T): T | undefined => {
    try {
      return action();
    } catch (error) {
      return void warn(error);
    }
  };
  let loaded: Map<string, unknown> | undefined;
  const apply = (map: Map<string, unknown>, [key, value]: [string, unknown]): Map<string, unknown> => {
    if (value === null) map.delete(key);
    else map.set(key, value);
    return map;
  };
  const known = (): Map<string, unknown> =>
    (loaded ??= attempt(() => readJsonLines<[string, unknown]>(path).reduce(apply, new Map())) ?? new Map());
  const change = (key: string, value: unknown): void => {
    attempt(() => appendLine(path, JSON.stringify([key, value])));
    // Read again on the next look, so that of two parallel hooks at least one sees the other's change.
    loaded = undefined;
  };
  return {
    get: (key) => known().get(key),
    set: change,
    delete: (key) => void (known().has(key) && change(key, null)),
    keys: () => [...known().keys()],
    clear() {
      attempt(() => unlessGone(() => unlinkSync(path)));
      loaded = new Map();
    },
  };
}

/** The open tool calls of the agent with this pid. Every agent's hooks can read them, and so can a plugin. */
export function toolCallsOf(home: string, pid: number, warn: (problem: unknown) => void): HookMemory {
  return fileMemory(home, `calls ${processView()} ${pid}`, warn);
}
