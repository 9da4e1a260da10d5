import { LIMITS, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import type { Facts } from "#rules";

/** An agent or a project with no more sessions than this is not what filled the board, even if it has the most. */
const FAIR_SHARE = LIMITS.sessionsPerMachine / 20;

/** How much a session's place is worth. What hooks see is an agent at work, so it outlasts what a script says. */
const WORTH = { settled: 0, reported: 10, hooked: 20, seenQuestion: 30, question: 40, dialog: 50 };

interface Place {
  key: string;
  /** Its machine, its agent and its project. */
  holders: [string, string, string];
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

function placeOf(facts: Facts, session: Session): Place {
  const worth = worthOf(facts, session);
  const order = worth >= WORTH.question ? -session.episode : Date.parse(session.updatedAt);
  return { key: facts.key, holders: [facts.machine, facts.agent, facts.project ?? ""], worth, order };
}

const goesBefore = (a: Place, b: Place): boolean =>
  a.worth !== b.worth ? a.worth < b.worth : a.order !== b.order ? a.order < b.order : a.key < b.key;

/** The places of a machine, of one of its agents, or of one of that agent's projects. */
class Holding {
  /** In the order in which they would go. */
  readonly places: Place[] = [];
  readonly parts = new Map<string, Holding>();
  readonly #overShare = new Set<Holding>();

  /** `names` leads to the part that holds it, and on through that part's own. */
  change(place: Place, names: readonly string[], how: "add" | "remove"): void {
    const [name, ...rest] = names;
    if (name === undefined) return;
    const part = this.parts.get(name) ?? new Holding();
    if (how === "add") part.places.splice(part.#indexOf(place), 0, place);
    else part.places.splice(part.#indexOf(place), 1);
    part.change(place, rest, how);
    this.#overShare[part.places.length > FAIR_SHARE ? "add" : "delete"](part);
    if (part.places.length > 0) this.parts.set(name, part);
    else this.parts.delete(name);
  }

  /** The part that holds the most, if that is more than a fair share. The newcomer's own part loses a near tie. */
  biggest(newcomers: string): Holding | undefined {
    const own = this.parts.get(newcomers);
    const size = (part: Holding): number => part.places.length + (part === own ? 1.5 : 0);
    return [...this.#overShare].sort((a, b) => size(b) - size(a))[0];
  }

  /** The place to give up first. When only open questions are left, it is of the kind that there are more of. */
  next(): Place {
    const first = this.places[0] as Place;
    if (first.worth !== WORTH.question) return first;
    const questions = this.#indexOf({ ...first, worth: WORTH.dialog, order: Number.NEGATIVE_INFINITY });
    return questions * 2 < this.places.length ? (this.places[questions] as Place) : first;
  }

  #indexOf(place: Place): number {
    let [low, high] = [0, this.places.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (goesBefore(this.places[middle] as Place, place)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Who holds the places on each machine's board, and who gives one up when it is full. */
export class Places {
  readonly #byKey = new Map<string, Place>();
  readonly #machines = new Holding();

  /** With no session, it gives up its place. */
  set(facts: Facts, session: Session | null): void {
    const before = this.#byKey.get(facts.key);
    if (before) this.#machines.change(before, before.holders, "remove");
    this.#byKey.delete(facts.key);
    if (!session) return;
    const place = placeOf(facts, session);
    this.#machines.change(place, place.holders, "add");
    this.#byKey.set(facts.key, place);
  }

  /**
   * The key of the session that must go if this one is to be shown, or null when there is room. Whatever filled the
   * board pays. It is the session's own key when the only other choice is an open question that is worth as much.
   */
  whoPays(facts: Facts, session: Session): string | null {
    const machine = this.#machines.parts.get(facts.machine);
    if (this.#byKey.has(facts.key) || !machine || machine.places.length < LIMITS.sessionsPerMachine) return null;
    const { worth, holders } = placeOf(facts, session);
    const [, ownAgent, ownProject] = holders;
    const agent = machine.biggest(ownAgent);
    const isOwnAgent = agent === machine.parts.get(ownAgent);
    const project = agent?.biggest(ownProject);
    const next = (project ?? agent ?? machine).next();

    const isAnothers = (agent && !isOwnAgent) || (project && project !== agent?.parts.get(ownProject));
    if (isAnothers || next.worth < WORTH.question) return next.key;
    // Under ever new names, a flood cannot be told from a real question. So only a known flood's question is refused.
    return worth < WORTH.question || (project && worth <= next.worth) ? facts.key : next.key;
  }
}
