import { LIMITS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import type { Facts } from "#rules";

/** An agent or a project with no more sessions than this is not what filled the board, even if it has the most. */
const FAIR_SHARE = LIMITS.sessionsPerMachine / 20;

/** How much a session's place is worth. What hooks see is an agent at work, so it outlasts what a script says. */
const WORTH = { settled: 0, reported: 10, hooked: 20, seenQuestion: 30, question: 40, dialog: 50 };

interface Occupant {
  key: string;
  /** Its machine, its agent and its project. */
  groupNames: [string, string, string];
  worth: number;
  /** Among equals, the lowest goes first: the one unchanged for longest, but of open questions the newest. */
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

/** The places of a machine, of one of its agents, or of one of that agent's projects. */
class Group {
  /** In the order in which they would go. */
  readonly occupants: Occupant[] = [];
  readonly subgroups = new Map<string, Group>();
  readonly #overShare = new Set<Group>();

  /** `names` leads to the part that holds it, and on through that part's own. */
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

  /** The part that holds the most, if that is more than a fair share. The newcomer's own part loses a near tie. */
  biggest(newcomersName: string): Group | undefined {
    const own = this.subgroups.get(newcomersName);
    const size = (subgroup: Group): number => subgroup.occupants.length + (subgroup === own ? 1.5 : 0);
    return [...this.#overShare].sort((a, b) => size(b) - size(a))[0];
  }

  /** The place to give up first. When only open questions are left, it is of the kind that there are more of. */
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

/** Who holds the places on each machine's board, and who gives one up when it is full. */
export class BoardCapacity {
  readonly #byKey = new Map<string, Occupant>();
  readonly #machines = new Group();

  /** With no session, it gives up its place. */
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
   * The key of the session that must go if this one is to be shown, or null when there is room. Whatever filled the
   * board pays. It is the session's own key when the only other choice is an open question that is worth as much.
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
    // Under ever new names, a flood cannot be told from a real question. So only a known flood's question is refused.
    return worth < WORTH.question || (project && worth <= victim.worth) ? facts.key : victim.key;
  }
}
