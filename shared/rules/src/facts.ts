import {
  type Answer,
  type AskKind,
  type BackgroundTask,
  type Identity,
  type Outcome,
  type Reason,
  type Status,
  sessionKey,
} from "@agentbeacon/contract";

/**
 * Milliseconds since 1970 on the gateway's clock. `moveFacts` must shift every stored one when that clock is changed.
 */
export type Instant = number;

/** The `actor` of the main agent. */
export const MAIN = "";

/** One thing that the person should hear of, once. */
export interface News {
  /** Tells this news from an earlier one with the same words. */
  serial: number;
  status: Outcome;
  reason: Reason | null;
  message: string | null;
  /** Read from hooks rather than said outright, so its alert is held. */
  inferred: boolean;
  /** An alert was sent for it. If other news hides it and it shows again, it does not alert again. */
  told: boolean;
  /** The person has acknowledged it, and need not again when it comes back into view. */
  acknowledged?: boolean;
  /** When its alert was first held. */
  heldSince?: Instant;
  /** Its alert has waited because the person was at the desk, so it shows on their desktop until it is over. */
  waitedAtDesk?: boolean;
  next?: string;
  /** A usage limit has stopped the agent. `resetsAt` is the provider's time, so no change of our clock moves it. */
  limit?: { resetsAt?: number; sleeps?: boolean };
  /** A turn ended at this dialog, which stays open until the next prompt. */
  atDialog?: boolean;
  /** An ask for it is on its way from the work machine. */
  answerable?: boolean;
}

/** An agent's permission or question prompt that is open. */
export interface Dialog extends News {
  actor: string;
  call: string | null;
  /** An automatic turn began while it was open. The end of that turn does not answer it. */
  predatesTurn?: boolean;
  /** An answer was sent from elsewhere, so its closing is no sign of the person at the desk. */
  answeredRemotely?: boolean;
}

/** The offer to answer a dialog, or to reply to a turn, from elsewhere. */
export interface HeldAsk {
  id: string;
  kind: AskKind;
  /** Of all that it shows. */
  hash: string;
  /** Its dialog's. Null for a reply. */
  serial: number | null;
  sent?: { answer: Answer; by: string };
  /** Its dialog has closed since the answer was sent. */
  over?: boolean;
}

/** News that stays while the agent goes on using tools, such as a missed deadline or a subagent's question. */
export interface StandingNews extends News {
  from: "wait" | "background" | "run" | "subagent" | "earlier_turn";
  /** The wait's handle, the task's id or the subagent's id, according to `from`. Otherwise empty. */
  ref: string;
  /**
   * When its wait failed or fell due. A spooled prompt or declaration from before then was made without knowing of this
   * news.
   */
  at?: Instant;
  /** The wait that passed its deadline, if that is the news. */
  expired?: Pick<OpenWait, "id" | "named">;
}

export interface OpenWait {
  id: string;
  /** Null for background work, which only hooks can end. */
  handle: string | null;
  named: boolean;
  actor: string;
  deadline: Instant;
  next: string | null;
  onDeadline: "needs_attention" | "failed";
  about: string | null;
}

/** The episode that the board shows, or showed last. */
export interface Shown {
  episode: number;
  serial: number | null;
  status: Status;
  reason: Reason | null;
  message: string | null;
  stale: boolean;
  since: Instant;
  /** When this episode began. `since` stays as it was when only staleness changes. */
  beganAt: Instant;
  updatedAt: Instant;
  acknowledgedAt: Instant | null;
  left: boolean;
  held: { since: Instant; until: Instant; atDesk: boolean } | null;
  remindAt: Instant | null;
  givenUp: boolean;
}

/** What a session's work is called, and who or what named it. */
export interface Title {
  from: "prompt" | "agent" | "person" | "run";
  text: string;
}

/** All that is known of a session. It is stored as JSON: any change but a new optional field needs a migration. */
export interface Facts extends Identity {
  key: string;
  project: string | null;
  /** A declared project outranks the folder's name that hooks send. */
  projectDeclared: boolean;
  branch: string | null;
  task: string | null;
  attended: boolean;
  everInterrupted: boolean;
  /** A courier sends its observations, so its machine's heartbeat shows whether it can still be heard. */
  watched: boolean;
  /** Hooks report its turns. */
  hooked: boolean;
  /** `resting` follows a declaration other than `working`, while the turn may still be open. */
  turn: "none" | "busy" | "resting" | "over";
  ended: boolean;
  stale: "silent" | "machine" | null;
  /** Its machine has gone silent, and no word of the session itself has come since. */
  lostWithMachine?: boolean;
  heardAt: Instant;
  /** When the newest report came directly. Spooled observations from before it are late. */
  directAt: Instant | null;
  /** The newest `at` of a plain report, on its sender's clock. */
  reportedAt: number | null;
  /** What it says of itself while working or waiting. */
  progress: string | null;
  /** The open dialogs. */
  blocks: Dialog[];
  /** The permission that was asked for in this turn and that nobody granted. */
  refused: string | null;
  /** The last thing that happened is that the person said no. */
  justDenied: boolean;
  tasks: BackgroundTask[];
  expiredTasks: string[];
  waits: OpenWait[];
  /** The `next` of a wait that completed while others were open, kept to be shown when the last one completes. */
  owedNext: string | null;
  /** Set when the last background task ends. If the agent has not resumed work by then, the turn's result is shown. */
  wakeBy: Instant | null;
  declared: News | null;
  /** What the turn's end implies. */
  result: News | null;
  /** The standing news: what stays while the agent goes on using tools. */
  notices: StandingNews[];
  supervisor: { requireVerdict: boolean; ownsTask: boolean } | null;
  runDeadline: Instant | "passed" | null;
  serial: number;
  shown: Shown | null;
  /** The `at` of the `turn_ended` that is still the last word, on its machine's clock. */
  stoppedAt?: number;
  /** The latest turn is a tick of a loop. */
  inTick?: boolean;
  /** It lives within a tool call of another session, and is kept off the board. */
  helper?: boolean;
  asks?: HeldAsk[];
  /** The ids of the latest asks that have closed, so that a tap on one is still known to be late after a restart. */
  closedAsks?: string[];
  /** `refused` was the person's own denial, from elsewhere. */
  deniedRemotely?: boolean;
  /** A reply was sent from elsewhere, so the next prompt is no sign of the person at the desk. */
  repliedRemotely?: boolean;
  title?: Title;
  folder?: string;
  resume?: string;
  /** When the mute that covered it at its last input ends. */
  mutedUntil?: Instant;
}

export function newFacts({ machine, agent, sessionId }: Identity, now: Instant): Facts {
  return {
    key: sessionKey({ machine, agent, sessionId }),
    machine,
    agent,
    sessionId,
    project: null,
    projectDeclared: false,
    branch: null,
    task: null,
    attended: false,
    everInterrupted: false,
    watched: false,
    hooked: false,
    turn: "none",
    ended: false,
    stale: null,
    heardAt: now,
    directAt: null,
    reportedAt: null,
    progress: null,
    blocks: [],
    refused: null,
    justDenied: false,
    tasks: [],
    expiredTasks: [],
    waits: [],
    owedNext: null,
    wakeBy: null,
    declared: null,
    result: null,
    notices: [],
    supervisor: null,
    runDeadline: null,
    serial: 0,
    shown: null,
  };
}

/** A copy that rules may change freely. Several times faster than structuredClone, on every report's path. */
export function copyFacts(facts: Facts): Facts {
  const copy = <T extends object | null>(value: T): T => value && { ...value };
  return {
    ...facts,
    blocks: facts.blocks.map(copy),
    tasks: [...facts.tasks],
    expiredTasks: [...facts.expiredTasks],
    waits: facts.waits.map(copy),
    declared: copy(facts.declared),
    result: copy(facts.result),
    notices: facts.notices.map(copy),
    shown: copy(facts.shown),
  };
}

/** All of a session's news, whether it shows or is hidden. */
export const allNews = ({ blocks, notices, declared, result }: Facts): News[] =>
  [...blocks, ...notices, declared, result].filter((news) => news !== null);

/** Whether it is a failure or a request that the person did not bring about themselves. */
export const isBadNews = (news: News | null): news is News =>
  news !== null && news.status !== "completed" && news.reason !== "interrupted";

export const isNewerThan = ({ at }: StandingNews, instant: Instant): boolean => at !== undefined && at > instant;

export const isDeclaredWait = (wait: OpenWait): boolean => wait.handle !== null;
export const isBackgroundWait = (wait: OpenWait): boolean => wait.handle === null;

/** Whether two states of a session differ in more than when it was last heard. */
export function differsBeyondHeardAt(before: Facts, after: Facts): boolean {
  return JSON.stringify({ ...before, heardAt: after.heardAt }) !== JSON.stringify(after);
}
