// A reply's way to a plugin inside an agent's process. The plugin opens a folder for its session, and the courier puts
// the reply there. Whoever deletes that file first has it: the plugin to submit it, or the courier to give up.
import { existsSync, readFileSync, rmSync, unlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Observation } from "@agentbeacon/contract";
import { makeFolder, namesIn, parseWhole, readJson, unlessGone, writeJson } from "#files";
import { promptDraft } from "../agents/tools.ts";
import { digest } from "../digest.ts";
import { canSee, identify, type ProcessId, seemsRunning } from "../os/processes.ts";
import { pathOf } from "../paths.ts";
import { outgoing } from "../privacy/outgoing.ts";
import type { CourierAnswerer, Surroundings } from "./answerer.ts";

const PLUGIN_ANSWERS_WITHIN_MS = 10_000;
const LOOK_MS = 20;
const READER = "reader.json";

interface Addressee {
  agent: string;
  sessionId: string;
}

function inboxOf(home: string, { agent, sessionId }: Addressee): Record<"folder" | "reader" | "reply", string> {
  const folder = pathOf(home, "inboxes", `${agent}-${digest(sessionId)}`);
  return { folder, reader: join(folder, READER), reply: join(folder, "reply.json") };
}

/** True for the one caller that removes the file. */
const claim = (path: string): boolean => unlessGone(() => unlinkSync(path) ?? true) ?? false;

/** For a plugin: calls `take` with each reply to this session, until the function that it returns is called. */
export function openInbox(
  home: string,
  session: Addressee,
  take: (text: string) => void,
  warn: (problem: unknown) => void,
): () => void {
  const { folder, reader, reply } = inboxOf(home, session);
  makeFolder(folder);
  // A reply that an earlier reader left was given up on.
  claim(reply);
  const watcher = watch(folder, { persistent: false }, () => {
    try {
      const given = parseWhole<{ text: string }>(unlessGone(() => readFileSync(reply, "utf8")) ?? "");
      if (given && claim(reply)) take(given.text);
    } catch (error) {
      warn(error);
    }
  }).on("error", warn);
  writeJson(reader, identify(process.pid));
  return () => {
    watcher.close();
    if (readJson<ProcessId>(reader)?.pid === process.pid) rmSync(folder, { recursive: true, force: true });
  };
}

/** Deletes the inboxes whose reader was killed. */
export function sweepInboxes(home: string): void {
  for (const folder of namesIn(pathOf(home, "inboxes")).map((name) => pathOf(home, "inboxes", name))) {
    const reader = readJson<ProcessId>(join(folder, READER));
    if (reader && canSee(reader) && !seemsRunning(reader)) rmSync(folder, { recursive: true, force: true });
  }
}

export function hasInbox(home: string, session: Addressee): boolean {
  const reader = readJson<ProcessId>(inboxOf(home, session).reader);
  return reader !== undefined && seemsRunning(reader);
}

/** Whether this is the prompt that a reply became, and not one from the terminal or from the agent itself. */
function isPromptOf(text: string, observation: Observation, sendText: boolean): boolean {
  if (observation.kind !== "prompt" || observation.automatic || observation.actor) return false;
  const { at, agent, sessionId } = observation;
  const expected = outgoing({ ...promptDraft(text), at, agent, sessionId } as Observation, sendText);
  return expected.kind === "prompt" && expected.task === observation.task;
}

/** A reply counts as applied once the agent's own hook reports the turn that it begins. */
export function inboxAnswerer({ spool: { home }, sendText }: Surroundings): CourierAnswerer {
  return {
    takesReply: (session) => hasInbox(home, session),
    async reply(session, text) {
      const { reply } = inboxOf(home, session);
      const before = session.recap.at(-1)?.seq ?? -1;
      const hasBegun = (): boolean =>
        session.recap.some(({ seq, observation }) => seq > before && isPromptOf(text, observation, sendText(session)));
      writeJson(reply, { text });
      for (const end = performance.now() + PLUGIN_ANSWERS_WITHIN_MS; performance.now() < end; await sleep(LOOK_MS)) {
        if (hasBegun() && !existsSync(reply)) return;
      }
      const what = claim(reply) ? "did not take the reply" : "took the reply, but began no turn";
      throw new Error(`the plugin in ${session.agent} ${what}.`);
    },
  };
}
