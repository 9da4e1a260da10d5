import type { Observation } from "@agentbeacon/contract";
import { digest } from "../digest.ts";

/** What it costs to lose an entry, the cheapest first. */
export const WORTH = { routine: 0, prompt: 1, news: 2, question: 3 } as const;

export interface Candidate {
  /** Whose it is, from the widest group to the narrowest. */
  owners: readonly string[];
  worth: number;
}

export function ownersOf({ agent, project = "", sessionId }: Observation): string[] {
  return [agent, project, sessionId].map((part) => digest(String(part)));
}

/** A project that holds this share of a full spool counts as flooding it. */
const FLOOD_SHARE = 0.1;

function grouped<T>(items: readonly T[], nameOf: (item: T) => string | undefined): T[][] {
  const groups = new Map<string | undefined, T[]>();
  for (const item of items) {
    const group = groups.get(nameOf(item)) ?? [];
    group.push(item);
    groups.set(nameOf(item), group);
  }
  return [...groups.values()];
}

/**
 * Protects the questions of projects that are not flooding. When a flood uses ever new names, an ordinary agent becomes
 * the largest owner, and would otherwise lose them.
 */
function withoutSparedQuestions<T extends Candidate>(candidates: readonly T[]): readonly T[] {
  const projects = grouped(candidates, ({ owners }) => owners.slice(0, 2).join());
  const floods = new Set(projects.filter(({ length }) => length > Math.max(2, candidates.length * FLOOD_SHARE)).flat());
  const liable = candidates.filter((each) => each.worth < WORTH.question || floods.has(each));
  return liable.length > 0 ? liable : candidates;
}

/** Splits the candidates by one level of their owners. Returns the largest groups, and by how many they lead. */
function largestGroups<T extends Candidate>(candidates: readonly T[], level: number): { groups: T[][]; lead: number } {
  const all = grouped(candidates, ({ owners }) => owners[level]).sort((a, b) => b.length - a.length);
  const most = all[0]?.length ?? 0;
  const groups = all.filter(({ length }) => length === most);
  return { groups, lead: most - (all[groups.length]?.length ?? 0) };
}

/** Up to `count` entries of the owners that hold the most, but no more than brings them level with the next. */
function fromLargest<T extends Candidate>(candidates: readonly T[], count: number, level: number): T[] {
  const { groups, lead } = largestGroups(candidates, level);
  const [only] = groups;
  const most = Math.min(count, lead * groups.length);
  if (only && groups.length === 1 && level + 1 < (only[0]?.owners.length ?? 0))
    return fromLargest(only, most, level + 1);
  const tied = new Set(groups.flat());
  const inOrder = candidates.filter((each) => tied.has(each));
  // Of questions the newest go, so that a flood of them cannot push out the one that was there before it began.
  const questions = inOrder.filter(({ worth }) => worth === WORTH.question).reverse();
  const others = inOrder.filter(({ worth }) => worth < WORTH.question).sort((a, b) => a.worth - b.worth);
  return (others.length > 0 ? others : questions).slice(0, most);
}

/**
 * The `count` entries that a full spool drops, given all entries in order. Routine tool activity goes first. Then
 * entries are taken from the owner that holds the most: its oldest first, and its open questions last.
 */
export function chooseDropped<T extends Candidate>(candidates: readonly T[], count: number): T[] {
  const dropped = new Set(candidates.filter(({ worth }) => worth === WORTH.routine).slice(0, count));
  while (dropped.size < Math.min(count, candidates.length)) {
    const rest = candidates.filter((each) => !dropped.has(each));
    for (const each of fromLargest(withoutSparedQuestions(rest), count - dropped.size, 0)) dropped.add(each);
  }
  return [...dropped];
}

/**
 * How many entries to drop. It is 2% of the limit more than needed, so that the choice is not made again for each new
 * entry.
 */
export function excessOf(size: number, limit: number): number {
  return size > limit ? size - limit + Math.floor(limit / 50) : 0;
}
