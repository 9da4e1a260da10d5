import type { Environment } from "@agentbeacon/contract/home";
import type { Adapter } from "../agents/adapter.ts";
import type { Fields } from "../agents/payload.ts";
import type { HookMemory } from "../hook/memory.ts";
import type { Submission } from "../spool/submit.ts";
import { askPlaceOf } from "./ask-place.ts";
import type { WaitingHook } from "./waiting-hook.ts";

interface ReadHook {
  home: string;
  adapter: Adapter;
  payload: Fields;
  env: Environment;
  submissions: Submission[];
  memoryOf(name: string): HookMemory;
}

/**
 * Marks a hook's dialog as one that can be answered, and returns what the hook needs if it is to wait for the answer.
 * An unattended agent waits for its hook, so there it waits only under `run --ask`.
 */
export function planAsk(hook: ReadHook): Pick<WaitingHook, "place" | "dialog" | "ask"> | undefined {
  const { home, adapter, payload, env, submissions, memoryOf } = hook;
  const dialog = submissions.find(({ observation }) => observation.kind === "blocked" && observation.call);
  if (dialog?.observation.kind !== "blocked" || !adapter.askByHook) return undefined;

  const { observation, leads } = dialog;
  const place = askPlaceOf(home, env, observation);
  const attended = observation.attended !== false;
  if (!place || !(attended || place.asksUntil)) return undefined;

  const agentPid = leads?.process?.pid;
  const ask = adapter.askByHook({ home, payload, env, at: observation.at, attended, agentPid, memoryOf });
  if (ask || (attended && adapter.asksByCourier)) observation.answerable = true;
  return ask && { place, dialog, ask };
}
