/** Most urgent first: a status's index is its rank. */
export const STATUSES = ["needs_attention", "failed", "completed", "working", "waiting"] as const;
export type Status = (typeof STATUSES)[number];

/** The rank of everything that is acknowledged or stale. */
export const RANK_SETTLED: number = STATUSES.length;

/** The statuses that end a piece of work or stop it, and alert by default. */
export type Outcome = Exclude<Status, "working" | "waiting">;

export const ALERT_TYPES = [...STATUSES, "stale"] as const;
export type AlertType = (typeof ALERT_TYPES)[number];

/** The reasons that this version gives. Consumers must accept others. */
export type Reason =
  | "permission"
  | "question"
  | "interrupted"
  | "error"
  | "no_verdict"
  | "abandoned_wait"
  | "deadline"
  | "wait_resolved"
  | "wait_failed";

export const COLOURS: Readonly<Record<AlertType, string>> = {
  needs_attention: "#ffb020",
  failed: "#f0483e",
  completed: "#2fbf71",
  working: "#3d9bff",
  waiting: "#a382ff",
  stale: "#8a93a3",
};

export const LABELS: Readonly<Record<AlertType, string>> = {
  needs_attention: "needs you",
  failed: "failed",
  completed: "completed",
  working: "working",
  waiting: "waiting",
  stale: "stale",
};

export const AGENTS = ["claude-code", "codex", "gemini", "opencode", "copilot", "cursor", "kiro"] as const;
export type Agent = (typeof AGENTS)[number];

export function isOutcome(status: Status): status is Outcome {
  return status !== "working" && status !== "waiting";
}

export function rankOf(status: Status, flags: { acknowledged: boolean; stale: boolean }): number {
  return flags.acknowledged || flags.stale ? RANK_SETTLED : STATUSES.indexOf(status);
}

interface Ranked {
  rank: number;
  since: string;
  episode: number;
}

/** The board's order: by rank, then the oldest first. */
export function byUrgency(a: Ranked, b: Ranked): number {
  return a.rank - b.rank || Number(a.since > b.since) - Number(a.since < b.since) || a.episode - b.episode;
}

/** `Needs Attention` and `needs-attention` both mean `needs_attention`. */
export function normaliseStatus(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}
