import type { Facts } from "#rules";
import { factsAfter } from "#rules";
import { type NumberedEntry, sessionOf } from "../spool/entry.ts";

/** The waiting entries that raise a question which, by the gateway's rules, is still open after the last of them. */
export function openQuestions<Entry extends Pick<NumberedEntry, "observation">>(entries: readonly Entry[]): Set<Entry> {
  const sessions = new Map<string, { facts?: Facts; raisedBy: Map<number, Entry> }>();
  for (const entry of entries) {
    const key = sessionOf(entry.observation);
    const session = sessions.get(key) ?? { facts: undefined, raisedBy: new Map<number, Entry>() };
    sessions.set(key, session);
    const before = session.facts?.serial ?? 0;
    session.facts = factsAfter(session.facts, entry.observation);
    for (let serial = before + 1; serial <= session.facts.serial; serial++) session.raisedBy.set(serial, entry);
  }
  const open = [...sessions.values()].flatMap(({ facts, raisedBy }) => {
    const news = facts ? [...facts.blocks, ...facts.notices, facts.declared, facts.result] : [];
    const asking = news.filter((each) => each?.status === "needs_attention" && each.reason !== "interrupted");
    return asking.flatMap((each) => raisedBy.get(each?.serial ?? 0) ?? []);
  });
  return new Set(open);
}
