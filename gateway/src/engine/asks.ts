import { createHash } from "node:crypto";
import {
  type Answer,
  type Ask,
  type AskContent,
  type AskNews,
  type AskNewsAnswer,
  type AskOffer,
  type AskState,
  checkAnswer,
  formOf,
  formsTakenBy,
  LIMITS,
  sessionKey,
  shownOf,
  UserError,
} from "@agentbeacon/contract";
import { type Facts, type HeldAsk, MAIN } from "#rules";
import type { TimeSource } from "../clock.ts";
import type { MachineLink, MachineLinks } from "./machine-links.ts";
import type { Transaction } from "./transaction.ts";
import type { Writer } from "./writer.ts";

/** This many closed asks are remembered, without their texts, so that a late tap is told what happened. */
const CLOSED_KEPT = 1000;

interface Offered {
  machine: string;
  content: AskContent;
  /** The link on which its answer is awaited. */
  link: string;
}

interface LiveAsk {
  key: string;
  machine: string;
  held: HeldAsk;
  /** Only in memory. After a restart its courier offers it again. */
  offered?: Omit<Offered, "machine">;
}

const hashOf = (content: AskContent): string => createHash("sha256").update(shownOf(content)).digest("hex");

const heldIn = (facts: Facts | undefined, id: string): HeldAsk | undefined => facts?.asks?.find((ask) => ask.id === id);

function viewOf({ key, held: { id, kind, sent }, offered }: LiveAsk, state: AskState): Ask {
  const content = offered?.content;
  return {
    id,
    kind,
    key,
    text: content?.text ?? "",
    whole: content?.whole ?? false,
    explanation: content?.explanation ?? null,
    options: content?.questions.map(({ options }) => options) ?? [],
    questions: content?.questions.map(({ text, multiple }) => ({ text, multiple })) ?? [],
    takes: content && state === "open" ? formsTakenBy(content) : [],
    state,
    answered: sent ? { form: formOf(sent.answer), by: sent.by } : null,
  };
}

const tooLate = (isAnswered: boolean): UserError =>
  new UserError(
    isAnswered ? "this has been answered already." : "this was already answered at the terminal, or has closed.",
    "conflict",
  );

const offline = ({ machine }: LiveAsk): UserError =>
  new UserError(`${machine} is offline, so nothing can reach its agent. The dialog is still open.`, "machine_offline");

/** What can be answered from elsewhere. The sessions' facts say which asks are open, and this holds their texts. */
export class Asks {
  readonly #writer: Writer;
  readonly #links: MachineLinks;
  readonly #time: TimeSource;
  readonly #live = new Map<string, LiveAsk>();
  readonly #idsBySession = new Map<string, string[]>();
  readonly #closedBeforeStart = new Set<string>();
  readonly #offersIn = new WeakMap<Transaction, Offered[]>();
  readonly #closed = new Map<string, Ask & { machine: string }>();

  /** By id, whoever waits to hear what became of an answer. */
  readonly #waiting = new Map<string, () => void>();

  constructor(writer: Writer, links: MachineLinks, time: TimeSource) {
    this.#time = time;
    this.#writer = writer;
    this.#links = links;
  }

  start(): void {
    for (const { facts } of this.#writer.state.board.all()) {
      this.#follow(facts);
      for (const id of facts.closedAsks ?? []) this.#closedBeforeStart.add(id);
    }
    // This listens ahead of the outbox, whose alert for the same commit needs the text.
    this.#writer.on("committed", (transaction) => {
      for (const { facts } of transaction.changes) this.#follow(facts);
      for (const offered of this.#offersIn.get(transaction) ?? []) this.#keepText(offered);
    });
  }

  read(id: string): Ask {
    const live = this.#live.get(id);
    if (live && !live.offered && !live.held.sent) throw offline(live);
    if (live) return viewOf(live, live.held.sent ? "sent" : "open");
    const closed = this.#closed.get(id);
    if (!closed) throw new UserError("no ask has this id. It may have closed long ago.", "not_found");
    const { machine: _, ...ask } = closed;
    return ask;
  }

  /** The ask, if it takes an answer now. */
  findOpen(id: string): Ask | undefined {
    const live = this.#live.get(id);
    return live?.offered && !live.held.sent ? viewOf(live, "open") : undefined;
  }

  /** Throws what an answer would be told if it came too late. */
  checkUnanswered(id: string): void {
    const { sent } = this.#liveAsk(id).held;
    if (sent) throw tooLate(true);
  }

  #liveAsk(id: string): LiveAsk {
    const live = this.#live.get(id);
    if (!live && this.#closedBeforeStart.has(id)) throw new UserError("this is no longer open.", "conflict");
    if (!live) throw tooLate(this.read(id).state === "applied");
    return live;
  }

  /** The first answer wins. It is on disk before it is sent. */
  async answer(id: string, answer: Answer, by: string): Promise<Ask> {
    const live = this.#liveAsk(id);
    await this.#writer.commit((transaction) => {
      const facts = transaction.facts(live.key);
      const held = heldIn(facts, id);
      if (!facts || !held || held.sent) throw tooLate(held !== undefined);
      if (live.offered) checkAnswer(live.offered.content, answer);
      if (!this.#linkOf(live) || transaction.machine(live.machine).silent) throw offline(live);
      transaction.apply(facts, { kind: "ask", change: "answered", id, answer, by });
    });
    this.#deliver(live);
    return this.read(id);
  }

  /** Waits up to `ms` for the work machine's word on an answer that was sent. Throws if it came too late. */
  async confirmation(id: string, ms: number): Promise<AskState> {
    if (this.#live.has(id)) {
      let cancel = (): void => {};
      await new Promise<void>((resolve) => {
        this.#waiting.set(id, resolve);
        cancel = this.#time.after(ms, resolve);
      });
      cancel();
      this.#waiting.delete(id);
    }
    const { state } = this.read(id);
    if (state === "gone") throw tooLate(false);
    return state;
  }

  /** Takes a courier's news. An ask that is offered again, as after a reconnection, gets its answer again. */
  async hear(machine: string, { link, offer, closed }: AskNews): Promise<AskNewsAnswer> {
    const own = closed.filter(({ id }) => this.#live.get(id)?.machine === machine);
    await this.#writer.commit((transaction) => {
      for (const { id, applied } of own) {
        const facts = transaction.facts(this.#live.get(id)?.key ?? "");
        if (facts) transaction.apply(facts, { kind: "ask", change: "closed", id, applied });
      }
      if (offer) this.#hold(transaction, machine, offer, link);
    });
    for (const { id, applied } of closed) {
      const ask = this.#closed.get(id);
      if (ask?.machine !== machine) continue;
      if (applied && ask.answered) ask.state = "applied";
      this.#waiting.get(id)?.();
    }
    if (!offer) return { early: false };

    const { id } = offer.content;
    return { early: !this.#live.has(id) && !this.#closed.has(id) };
  }

  #hold(transaction: Transaction, machine: string, offer: AskOffer, link: string): void {
    const { agent, sessionId, actor = MAIN, call = null, content } = offer;
    const { id, kind: askKind } = content;
    this.#offersIn.set(transaction, [...(this.#offersIn.get(transaction) ?? []), { machine, content, link }]);
    const facts = transaction.facts(sessionKey({ machine, agent, sessionId }));
    if (!facts || this.#live.has(id) || this.#closed.has(id)) return;
    if ((facts.asks?.length ?? 0) >= LIMITS.asksPerSession) return;
    transaction.apply(facts, { kind: "ask", change: "offered", id, askKind, hash: hashOf(content), actor, call });
  }

  /** An ask never changes: a text is kept only if it is the one that its own machine first offered. */
  #keepText({ machine, content, link }: Offered): void {
    const live = this.#live.get(content.id);
    if (live?.machine !== machine || live.held.hash !== hashOf(content) || live.held.over) return;
    live.offered = { content, link };
    this.#deliver(live);
  }

  #linkOf({ machine, offered }: LiveAsk): MachineLink | undefined {
    return this.#links.of(machine).find(({ name }) => name === offered?.link);
  }

  #deliver(live: LiveAsk): void {
    const { id, hash, sent } = live.held;
    if (sent) this.#linkOf(live)?.send("answer", { id, hash, answer: sent.answer });
  }

  /** Brings the memory in line with a session's facts. */
  #follow(facts: Facts): void {
    const { key, machine, asks = [] } = facts;
    for (const id of this.#idsBySession.get(key) ?? []) {
      if (!heldIn(facts, id)) this.#close(id, key);
    }
    for (const held of asks) {
      const live = this.#live.get(held.id) ?? { key, machine, held };
      if (live.key !== key) continue;
      this.#live.set(held.id, Object.assign(live, { held }, held.over && { offered: undefined }));
    }
    if (asks.length === 0) this.#idsBySession.delete(key);
    else
      this.#idsBySession.set(
        key,
        asks.map(({ id }) => id),
      );
  }

  #close(id: string, key: string): void {
    const live = this.#live.get(id);
    if (live?.key !== key) return;
    live.offered = undefined;
    this.#live.delete(id);
    this.#closed.set(id, { ...viewOf(live, "gone"), machine: live.machine });
    const [oldest = ""] = this.#closed.keys();
    if (this.#closed.size > CLOSED_KEPT) this.#closed.delete(oldest);
  }
}
