import { LIMITS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import type { Facts } from "#rules";

/** An agent or a project with no more sessions than this is not blamed for a full board, even if it has the most. */
const FAIR_SHARE = LIMITS.sessionsPerMachine / 20;

/**
 * How much a session is worth keeping: the lowest is evicted first. A session seen by hooks is a real agent at work, so
 * it outlasts one that a script reported.
 */
const WORTH = { settled: 0, reported: 10, hooked: 20, seenQuestion: 30, question: 40, dialog: 50 };

interface Occupant {
  key: string;
  /** Its machine, its agent and its project. */
  groupNames: [string, string, string];
  worth: number;
  /**
   * Breaks a tie in worth, lowest evicted first: the session unchanged for longest, but among open questions the
   * newest.
   */
  order: number;
}

function worthOf({ hooked, blocks }: Facts, { status, rank, acknowledged }: Session): number {
  if (status === "needs_attention") {
    if (acknowledged) return WORTH.seenQuestion;
    return blocks.length > 0 ? WORTH.dialog : WORTH.question;
  }
  return rank === RANK_SETTLED ? WORTH.settled : (hooked ? WORTH.hooked : WORTH.reported) - rank;
}

function occupantOf(facts: Facts, session: Session): Occupant {
  const worth = worthOf(facts, session);
  const order = worth >= WORTH.question ? -session.episode : Date.parse(session.updatedAt);
  return { key: facts.key, groupNames: [facts.machine, facts.agent, facts.project ?? ""], worth, order };
}

const isEvictedBefore = (a: Occupant, b: Occupant): boolean =>
  a.worth !== b.worth ? a.worth < b.worth : a.order !== b.order ? a.order < b.order : a.key < b.key;

/** The sessions of a work machine, of one of its agents, or of one of that agent's projects. */
class Group {
  /** Sorted, with the least worth first. */
  readonly occupants: Occupant[] = [];
  readonly subgroups = new Map<string, Group>();
  readonly #overShare = new Set<Group>();

  /** Adds the session to, or removes it from, each subgroup along `names`: a path such as machine, agent, project. */
  change(occupant: Occupant, names: readonly string[], how: "add" | "remove"): void {
    const [name, ...rest] = names;
    if (name === undefined) return;
    const subgroup = this.subgroups.get(name) ?? new Group();
    if (how === "add") subgroup.occupants.splice(subgroup.#indexOf(occupant), 0, occupant);
    else subgroup.occupants.splice(subgroup.#indexOf(occupant), 1);
    subgroup.change(occupant, rest, how);
    this.#overShare[subgroup.occupants.length > FAIR_SHARE ? "add" : "delete"](subgroup);
    if (subgroup.occupants.length > 0) this.subgroups.set(name, subgroup);
    else this.subgroups.delete(name);
  }

  /**
   * The biggest subgroup, if it is over its fair share. In a near tie, that of the session which wants to come in is
   * chosen.
   */
  biggest(newcomersName: string): Group | undefined {
    const own = this.subgroups.get(newcomersName);
    const size = (subgroup: Group): number => subgroup.occupants.length + (subgroup === own ? 1.5 : 0);
    return [...this.#overShare].sort((a, b) => size(b) - size(a))[0];
  }

  /**
   * The session to evict first. When only open questions and dialogs are left, it is a dialog if they are the majority,
   * and otherwise a question.
   */
  firstToEvict(): Occupant {
    const first = this.occupants[0] as Occupant;
    if (first.worth !== WORTH.question) return first;
    const questions = this.#indexOf({ ...first, worth: WORTH.dialog, order: Number.NEGATIVE_INFINITY });
    return questions * 2 < this.occupants.length ? (this.occupants[questions] as Occupant) : first;
  }

  #indexOf(occupant: Occupant): number {
    let [low, high] = [0, this.occupants.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (isEvictedBefore(this.occupants[middle] as Occupant, occupant)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Limits how many sessions each work machine has on the board, and chooses which is evicted when one more comes. */
export class BoardCapacity {
  readonly #byKey = new Map<string, Occupant>();
  readonly #machines = new Group();

  /** Records how a session is shown now. Null means that it has left the board. */
  set(facts: Facts, session: Session | null): void {
    const before = this.#byKey.get(facts.key);
    if (before) this.#machines.change(before, before.groupNames, "remove");
    this.#byKey.delete(facts.key);
    if (!session) return;
    const occupant = occupantOf(facts, session);
    this.#machines.change(occupant, occupant.groupNames, "add");
    this.#byKey.set(facts.key, occupant);
  }

  /**
   * The key of the session to evict so that this one can be shown, or null when there is room. It is taken from the
   * agent or project that filled the board. It is this session's own key when the only other choice is an open question
   * that is worth as much.
   */
  sessionToEvict(facts: Facts, session: Session): string | null {
    const machine = this.#machines.subgroups.get(facts.machine);
    if (this.#byKey.has(facts.key) || !machine || machine.occupants.length < LIMITS.sessionsPerMachine) return null;
    const { worth, groupNames } = occupantOf(facts, session);
    const [, ownAgent, ownProject] = groupNames;
    const agent = machine.biggest(ownAgent);
    const isOwnAgent = agent === machine.subgroups.get(ownAgent);
    const project = agent?.biggest(ownProject);
    const victim = (project ?? agent ?? machine).firstToEvict();

    const isAnotherGroups = (agent && !isOwnAgent) || (project && project !== agent?.subgroups.get(ownProject));
    if (isAnotherGroups || victim.worth < WORTH.question) return victim.key;
    // The one to evict is an open question. A new question is refused in its favour only if it comes from a project
    // that is over its share: a flood that keeps changing its names cannot be told from a real question.
    return worth < WORTH.question || (project && worth <= victim.worth) ? facts.key : victim.key;
  }
}
