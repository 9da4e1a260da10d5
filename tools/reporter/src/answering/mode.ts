import { rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Environment } from "@agentbeacon/contract/home";
import { type AnswerMode, type Connection, readSavedConnection, type Target } from "#client";
import { readJson, writeJson } from "#files";
import { log } from "../log.ts";
import { pathOf, type Spool } from "../paths.ts";
import { connectionOf } from "../spool/choose.ts";

/** After this long, an agent whose interface failed is tried again, since it may have been upgraded or restarted. */
const OFF_FOR_MS = 24 * 3_600_000;

/** Why answering has turned itself off for an agent. */
export interface AnsweringFault {
  why: string;
  at: number;
}

/** The gateway that `connect` saved, reached as `connect` reached it. */
export interface SavedGateway {
  target: Connection & Target;
  mode: AnswerMode;
}

/**
 * The saved gateway, if the spool's reports go there. Nothing in it comes from an environment: a project's settings, and
 * so an agent, can set a hook's variables, and could name a gateway, a proxy or a spool that says yes to everything.
 */
export function savedGatewayOf(spool: Spool): SavedGateway | undefined {
  const isInHome = spool.folder === spool.home || dirname(spool.folder) === pathOf(spool.home, "moreSpools");
  const [saved, used] = [readSavedConnection(spool.home), connectionOf(spool)];
  if (!isInHome || !saved || saved.url !== used?.url || saved.token !== used.token) return undefined;
  const { url, token, headers, answers = "off", way = {} as Environment } = saved;
  const target = { url, token, headers, proxyVariables: way, extraCertificates: way.NODE_EXTRA_CA_CERTS };
  return { target, mode: answers };
}

export function answeringFault(home: string, agent: string): AnsweringFault | undefined {
  const fault = readJson<AnsweringFault>(pathOf(home, "answeringFaults", `${agent}.json`));
  return fault && Math.abs(Date.now() - fault.at) < OFF_FOR_MS ? fault : undefined;
}

/** For when an agent's interface is not as expected. Its dialogs are still reported, and `doctor` gives `why`. */
export function turnAnsweringOff(home: string, agent: string, why: string): void {
  log(home, `answering is off for ${agent}`, why);
  writeJson(pathOf(home, "answeringFaults", `${agent}.json`), { why, at: Date.now() } satisfies AnsweringFault);
}

export function forgetAnsweringFaults(home: string): void {
  rmSync(pathOf(home, "answeringFaults"), { recursive: true, force: true });
}

/** What may be answered of this agent's sessions in this spool. It is read afresh at each call. */
export function answerModeOf(spool: Spool, agent: string): AnswerMode {
  const mode = savedGatewayOf(spool)?.mode ?? "off";
  return mode === "off" || answeringFault(spool.home, agent) ? "off" : mode;
}
