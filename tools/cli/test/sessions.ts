import { rankOf, sessionKey } from "@agentbeacon/contract";

export const NOW = Date.parse("2030-01-15T12:00:00Z");

let episode = 0;

/** A session as the gateway serves it. */
export function session(sessionId, status, fields = {}) {
  const flags = { acknowledged: false, stale: false, ...fields };
  const identity = { machine: "MB16", agent: "claude-code", sessionId, ...fields };
  const since = new Date(NOW - 120_000).toISOString();
  const texts = { reason: null, project: "shop", branch: "main", task: null, title: null, message: null, wait: null };
  const state = { status, rank: rankOf(status, flags), episode: ++episode, since, updatedAt: since, ended: false };
  return { v: 1, key: sessionKey(identity), ...state, ...texts, ...flags, ...identity };
}
