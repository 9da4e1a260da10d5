import type { Mute } from "#rules";
import type { Database } from "./database.ts";

/** Why a destination did not take an attempt, and what the person can do about it. Neither holds a secret. */
export interface Trouble {
  why: string;
  remedy: string;
}

/** The small values of which a gateway has one each, by name. They are stored as JSON. */
interface Kept {
  mutes: Mute[];
  /** The ntfy topic that `agentbeacon phone` has made, and with which header and when it last got a test through. */
  phone: { url: string; authorization: string | null; testedAt: number };
  /** Whether the gateway last started with AGENTBEACON_WEBHOOK_URL, which a command beside it may not see. */
  "webhook is set": boolean;
  /** Signs the secrets of notifications' buttons. */
  "button key": string;
  "answer links": AnswerLink[];
  /** The refusal of a destination's last attempt. */
  [refusal: `refusal by ${string}`]: Trouble | null;
  [budget: `budget of ${string}`]: StoredBudget;
}

/** A login link that grants the right to answer. `id` is the hash of its code. */
export interface AnswerLink {
  id: string;
  name?: string;
  history: boolean;
  expiresAt: number;
}

export interface StoredBudget {
  /** By account, when its debt is paid off. */
  debts: [account: string, paidAt: number][];
  /** By machine and agent, the usage limit that has rung. */
  limits: [agent: string, limit: { alertId: string; failedAt: number; until: number; resetKnown: boolean }][];
}

export function loadKept<Name extends keyof Kept>(database: Database, name: Name): Kept[Name] | undefined {
  const [row] = database.all<{ value: string }>("SELECT value FROM kept WHERE name = ?", name);
  return row && JSON.parse(row.value);
}

export function saveKept<Name extends keyof Kept>(database: Database, name: Name, value: Kept[Name]): void {
  database.run("INSERT OR REPLACE INTO kept VALUES (?, ?)", name, JSON.stringify(value));
}
