import type { DeskAlert, DeskState } from "@agentbeacon/contract";
import { type DeskMatter, deskMatters, type Facts, type Instant } from "#rules";
import type { TimeSource } from "../clock.ts";
import type { MachineLink, MachineLinks } from "./machine-links.ts";
import type { Writer } from "./writer.ts";

/** Of a flood, one fewer than this are shown, and then one notification for the rest. */
const MOST_SHOWN = 5;
const MOST_KEPT = 100;

/** Heartbeats tell of a keyboard up to 45 s late, so the couriers are asked first. They have this long to answer. */
const ASKING_MS = 1000;

/** Typing over SSH is a sign on both machines at once. Notifications move only for a sign that is this much later. */
const MOVE_AFTER_MS = 1000;

type Matter = DeskMatter & { facts: Facts };

const byUrgency = (a: Matter, b: Matter): number =>
  Number(b.isQuestion) - Number(a.isQuestion) || Number(b.lasting) - Number(a.lasting) || b.since - a.since;

/** A question follows the person for as long as it is open. A result does only while the phone waits. */
const isDue = ({ isQuestion, isHeld }: Matter): boolean => isQuestion || isHeld;

/** Tells each work machine's desktop which alerts to show: those that wait for the desk, where the person is. */
export class Desktops {
  readonly #writer: Writer;
  readonly #links: MachineLinks;
  readonly #time: TimeSource;
  readonly #bySession = new Map<string, Matter[]>();
  readonly #sent = new WeakMap<MachineLink, string>();
  /** The link that was chosen last, and the alerts that were due then. */
  #chosen: { link?: MachineLink; ids: string[] } = { ids: [] };
  #cancelAsking?: () => void;

  constructor(writer: Writer, links: MachineLinks, time: TimeSource) {
    this.#writer = writer;
    this.#links = links;
    this.#time = time;
  }

  start(): void {
    this.#follow(this.#writer.state.board.all());
    this.#writer.on("committed", ({ changes }) => {
      const hadAny = this.#bySession.size > 0;
      this.#follow(changes);
      if (hadAny || this.#bySession.size > 0) this.#update();
    });
    this.#links.onChange(() => this.#update());
  }

  stop(): void {
    this.#links.onChange(() => {});
    this.#cancelAsking?.();
  }

  #follow(sessions: Iterable<{ facts: Facts }>): void {
    const context = this.#writer.context();
    for (const { facts } of sessions) {
      const matters = deskMatters(facts, context).map((matter) => ({ ...matter, facts }));
      if (matters.length > 0) this.#bySession.set(facts.key, matters);
      else this.#bySession.delete(facts.key);
    }
  }

  #update(hasAsked = false): void {
    const desktops = this.#links.all().filter(({ desktop, rights }) => desktop && rights.includes("view"));
    if (desktops.length === 0) return;
    const matters = [...this.#bySession.values()].flat().sort(byUrgency);
    const due = matters.filter(isDue);
    const link = this.#nearest(desktops);
    const isNew = link !== this.#chosen.link || due.some(({ id }) => !this.#chosen.ids.includes(id));
    const isInDoubt = due.length > 0 && isNew && desktops.some(({ machine }) => machine !== link?.machine);
    if (isInDoubt && !hasAsked) this.#ask(desktops);
    if (!this.#cancelAsking) this.#chosen = { link, ids: due.map(({ id }) => id) };

    // While it is not known where the person is, all that is open stays where it is.
    const isKnown = link !== undefined && !this.#cancelAsking;
    const staying = isKnown ? matters.filter((matter) => !isDue(matter)) : [...this.#alertsFor("", due), ...matters];
    const keep = [...new Set(staying.slice(0, MOST_KEPT).map(({ id }) => id))];
    for (const each of desktops)
      this.#send(each, { show: isKnown && each === link ? this.#alertsFor(each.machine, due) : [], keep });
  }

  #ask(desktops: MachineLink[]): void {
    if (this.#cancelAsking) return;
    for (const { send } of desktops) send("presence", {});
    this.#cancelAsking = this.#time.after(ASKING_MS, () => {
      this.#cancelAsking = undefined;
      this.#update(true);
    });
  }

  /**
   * The desktop with the latest sign of the person. A machine with no desktop is passed over, since they reach it from
   * one that has. Of a machine's links the newest counts: an older one may have died with a laptop's sleep.
   */
  #nearest(desktops: MachineLink[]): MachineLink | undefined {
    const { machines } = this.#writer.state;
    const latest = Math.max(0, ...[...machines.values()].map(({ personAt = 0 }) => personAt));
    const staying = this.#chosen.ids.length > 0 ? this.#chosen.link?.machine : undefined;
    const seenAt = ({ machine }: MachineLink): Instant =>
      (machines.get(machine)?.personAt ?? Number.NEGATIVE_INFINITY) + (machine === staying ? MOVE_AFTER_MS : 0);
    const { deskWindow } = this.#writer.context().rules;
    return desktops
      .filter((link) => seenAt(link) > latest - deskWindow)
      .sort((a, b) => seenAt(a) - seenAt(b))
      .at(-1);
  }

  #alertsFor(machine: string, due: Matter[]): DeskAlert[] {
    const silent = this.#writer.context().quiet;
    const alerts = due.slice(0, due.length > MOST_SHOWN ? MOST_SHOWN - 1 : MOST_SHOWN).map((matter): DeskAlert => {
      const { id, title, text, lasting, facts } = matter;
      const { key, agent, sessionId, folder } = facts;
      return {
        id,
        title,
        text,
        lasting,
        silent,
        ...(facts.machine === machine && { session: { key, agent, sessionId, folder } }),
      };
    });
    if (alerts.length === due.length) return alerts;
    // It goes by the last in line, so that it is not shown anew as the flood grows.
    const id = `more than ${due.at(-1)?.id}`;
    const text = "`agentbeacon status` lists them all.";
    return [...alerts, { id, title: "More sessions have news", text, lasting: true, silent }];
  }

  #send(link: MachineLink, state: DeskState): void {
    const json = JSON.stringify(state);
    if (this.#sent.get(link) === json) return;
    this.#sent.set(link, json);
    link.send("desk", state);
  }
}
