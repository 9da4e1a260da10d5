/** What a token may do, each with the words that finish "this token may not …". */
export const RIGHTS = {
  report: "report",
  view: "see the board",
  acknowledge: "acknowledge, or send an alert again",
  history: "read history",
  metrics: "read the metrics",
  manage: "make viewers, mute, or send a test alert",
  answer: "answer agents",
} as const;
export type Right = keyof typeof RIGHTS;

export interface Grant {
  kind: "machine" | "viewer";
  history?: boolean;
  /** A machine that only reports, or a viewer that only reads. */
  limited?: boolean;
  answer?: boolean;
}

/** No machine gets the right to answer: an agent can read its machine's token, and must not approve itself. */
export function rightsOf({ kind, history, limited, answer }: Grant): Right[] {
  if (kind === "machine")
    return limited ? ["report"] : ["report", "view", "acknowledge", "history", "metrics", "manage"];
  const has = { view: true, acknowledge: !limited, history, metrics: history || limited, answer: answer && !limited };
  return (Object.keys(has) as (keyof typeof has)[]).filter((right) => has[right]);
}
