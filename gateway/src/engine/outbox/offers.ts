import { type ClockMove, type Facts, type Instant, iso, movePast, stateOfMatter } from "#rules";
import type { Clock } from "../../clock.ts";
import type { Database } from "../../store/database.ts";
import { saveKept, type Trouble } from "../../store/kept.ts";
import { deleteQueuedAlert, loadAlert, type QueuedAlert, saveQueuedAlert } from "../../store/outbox.ts";
import type { Budget } from "./budget.ts";
import { firstOf, isOpenQuestion, type Line, type Offer, offerOf } from "./line.ts";
import { type Records, recordFate } from "./records.ts";
import { RefusedOffers } from "./refused.ts";
import { SetsByKey } from "./sets-by-key.ts";

const GIVE_UP_AFTER_MS = 24 * 3_600_000;
const WITHDRAWAL_ERRORS = 10;

const isSameNews = (a: Offer, b: Offer): boolean => a.serial !== null && a.serial === b.serial;

interface OffersParts {
  name: string;
  database: Database;
  clock: Clock;
  records: Records;
  line: Line;
  /** Only a phone has one. It is sent nothing that is over, and what it shows is withdrawn. */
  budget: Budget | null;
  /** When the mute of an alert's session ends, if it has one. */
  mutedUntil(offer: Offer): Instant | undefined;
  /** Something has joined the line. */
  onReady(): void;
  onGone(offer: Offer): void;
}

/** One destination's stored alerts, from when each is queued until it is delivered, dropped, given up or withdrawn. */
export class Offers {
  readonly refused: RefusedOffers;
  readonly #parts: OffersParts;
  /** The alerts that are on their way, by id, the oldest first. */
  readonly #pending = new Map<string, Offer>();
  readonly #withRefusal = new Set<Offer>();
  /** By session, those whose matter is open, on their way or shown. */
  readonly #open = new SetsByKey();
  /** By session, the successes that are on their way to a phone. */
  readonly #successes = new SetsByKey();

  constructor(parts: OffersParts) {
    this.#parts = parts;
    this.refused = new RefusedOffers(parts.clock.source, (offers) => {
      for (const offer of offers) parts.line.add(offer);
      parts.onReady();
    });
  }

  get pending(): number {
    return this.#pending.size;
  }

  get oldest(): Offer | undefined {
    return firstOf(this.#pending.values());
  }

  /** The refusal of an alert that is still on offer. */
  get refusal(): Trouble | null {
    return firstOf(this.#withRefusal)?.refusal ?? null;
  }

  /** `facts` are its session's, as they are now. */
  add(queued: QueuedAlert, facts: Facts | undefined): void {
    const { line, budget } = this.#parts;
    const known = this.#pending.get(queued.id);
    if (known) {
      this.refused.release([known]);
      return;
    }
    const offer = offerOf(queued);
    if (offer.state === "pending") {
      // To keep a session's order, what was refused gets one more chance ahead of this.
      if (!budget) this.refused.release(this.#open.of(offer.key));
      this.#pending.set(offer.id, offer);
      if (offer.refusal) this.#withRefusal.add(offer);
      line.add(offer);
    }
    if (budget && offer.state === "pending" && !this.#isWorthRinging(offer, budget)) return;
    this.#open.add(offer);
    this.#review(offer, facts);
  }

  /** A session has changed, which may end the matter of its alerts. */
  follow(facts: Facts): void {
    for (const offer of this.#open.of(facts.key)) this.#review(offer, facts);
  }

  /** A session has reported the same again, which is a reason to offer again what was refused. */
  hearAgain(key: string): void {
    this.refused.hurry(this.#open.of(key));
  }

  /** Drops those of these alerts, or of all, whose sessions are muted. A question alerts anew when the mute ends. */
  dropMuted(offers: Iterable<Offer> = this.#pending.values()): void {
    for (const offer of offers) {
      const until = !offer.busy && this.#pending.has(offer.id) && this.#parts.mutedUntil(offer);
      if (!until) continue;
      this.#parts.budget?.forgetLimitOf(offer);
      this.#close(offer, "dropped", `It is muted until ${iso(until)}.`);
      if (!isOpenQuestion(offer)) continue;
      this.#parts.records.add((transaction) => {
        const facts = transaction.facts(offer.key);
        if (facts) transaction.apply(facts, { kind: "alert_muted", serial: offer.serial });
      });
    }
  }

  moveTimes(move: ClockMove): void {
    for (const offer of this.#pending.values()) offer.at = movePast(offer.at, move);
  }

  /** The destination has taken an alert, a summary of several, or a withdrawal. */
  delivered(offers: Offer[]): void {
    const [offer] = offers as [Offer];
    if (offer.state === "shown") {
      this.#close(offer, "withdrawn", null);
      return;
    }
    this.#charge(offers);
    if (offers.length > 1)
      for (const each of offers) this.#close(each, "delivered", `In a summary of ${offers.length}.`);
    else if (this.#parts.budget && (offer.over || this.#open.of(offer.key).has(offer))) this.#show(offer);
    else this.#close(offer, "delivered", offer.over ? "It was over by then, so it was marked as silent." : null);
  }

  /** A question or a failure that is not over stays on offer. Anything else is given up. */
  refuse(offers: Offer[], trouble: Trouble): void {
    this.#charge(offers);
    for (const offer of offers) {
      if (offer.state === "shown") this.#close(offer, null);
      else if (offer.over || (offer.type !== "needs_attention" && offer.type !== "failed"))
        this.#giveUp(offer, trouble.why);
      else this.#setAside(offer, trouble);
    }
  }

  /** An attempt has failed, and will be made again. */
  retry(offers: Offer[], why: string, isFirst: boolean): void {
    const [offer] = offers as [Offer];
    if (isFirst && offer.state === "pending")
      this.#parts.records.add((transaction) => recordFate(transaction, offer, "retrying", why));
    if (offer.state === "shown" && offer.errors >= WITHDRAWAL_ERRORS) this.#close(offer, null);
    for (const each of offers) if (each.over && each.state === "pending") this.#dropIfUnwanted(each);
  }

  /** Gives up what has waited for a day. A question stays on offer for as long as it is open. */
  expire(why: string, now: Instant): void {
    for (const offer of this.#pending.values()) {
      if (now - offer.at < GIVE_UP_AFTER_MS) break;
      if (!offer.busy && !isOpenQuestion(offer)) this.#giveUp(offer, `For 24 hours, ${why}`);
    }
  }

  /** For a phone: drops the alerts that a new one outdates, or the new one if it repeats a usage limit. */
  #isWorthRinging(offer: Offer, budget: Budget): boolean {
    const drop = (others: Offer[], why: string): void => {
      for (const other of others) if (other.seq < offer.seq && !other.busy) this.#close(other, "dropped", why);
    };
    if (offer.type === "completed") {
      budget.seeSuccess(offer);
      this.#successes.add(offer);
    } else if (offer.type === "failed" || offer.type === "needs_attention") {
      // This one goes first, and a success that rang after it would pass for the session's last word.
      drop([...this.#successes.of(offer.key)], "The session has since failed, or asked something.");
      const sameNews = [...this.#open.of(offer.key)].filter(
        (other) => other.state === "pending" && isSameNews(other, offer),
      );
      drop(sameNews, "Its reminder has taken its place.");
    }
    const alert = offer.type === "failed" && loadAlert(this.#parts.database, offer);
    if (!alert || !budget.repeatsLimit(alert)) return true;
    this.#close(offer, "dropped", "Another alert tells of the same usage limit.");
    this.#saveBudget();
    return false;
  }

  #review(offer: Offer, facts: Facts | undefined): void {
    const state = offer.over ? "over" : stateOfMatter(facts, offer);
    const isUnwanted = offer.state === "shown" && (state === "past" || !this.#parts.budget);
    if (isUnwanted) this.#close(offer, null);
    else if (state === "over" && offer.state === "shown" && !this.#payForWithdrawal(offer)) this.#close(offer, null);
    else if (state === "over") this.#end(offer);
    // A refused alert stays in the list, for the sake of its session's order.
    else if (state === "past" && !offer.refusal) this.#open.delete(offer);
  }

  /** Returns false if the budget has no room for it. A question is always withdrawn. */
  #payForWithdrawal(offer: Offer): boolean {
    const { budget } = this.#parts;
    if (offer.type === "needs_attention" || offer.over) return true;
    if (!budget?.affordsWithdrawal(offer)) return false;
    budget.charge([offer]);
    this.#saveBudget();
    return true;
  }

  #end(offer: Offer): void {
    const { line } = this.#parts;
    this.#open.delete(offer);
    const inLine = !this.refused.delete(offer);
    line.delete(offer);
    offer.over = true;
    if (inLine) line.add(offer);
    if (offer.state === "pending" && !offer.busy && this.#dropIfUnwanted(offer)) return;
    this.#save(offer);
  }

  /** An alert that is over goes only to a program, and not to one that has refused it. */
  #dropIfUnwanted(offer: Offer): boolean {
    if (!this.#parts.budget && !offer.refusal) return false;
    const what = offer.type === "needs_attention" ? "answered or acknowledged" : "acknowledged";
    this.#close(offer, "dropped", `It was over before it could be delivered: it had been ${what}.`);
    return true;
  }

  #show(offer: Offer): void {
    this.#parts.records.add((transaction) => recordFate(transaction, offer, "delivered", null));
    this.#leaveLine(offer);
    offer.state = "shown";
    offer.refusal = null;
    this.#save(offer);
    if (offer.over) this.#parts.line.add(offer);
    // A reminder takes the place of the notification that it repeats.
    for (const other of this.#open.of(offer.key)) {
      if (other.seq < offer.seq && other.state === "shown" && isSameNews(other, offer)) this.#end(other);
    }
  }

  #setAside(offer: Offer, trouble: Trouble): void {
    const detail = `${trouble.why}. It will be offered again.`;
    if (!offer.refusal) this.#parts.records.add((transaction) => recordFate(transaction, offer, "refused", detail));
    const isNews = offer.refusal?.why !== trouble.why;
    offer.refusal = trouble;
    offer.refusals++;
    if (isNews) this.#save(offer);
    this.#withRefusal.add(offer);
    this.#parts.line.delete(offer);
    this.refused.add(offer);
  }

  #giveUp(offer: Offer, why: string): void {
    this.#parts.budget?.forgetLimitOf(offer);
    this.#leaveLine(offer);
    this.#open.delete(offer);
    this.#parts.records.add((transaction) => {
      saveQueuedAlert(transaction.database, { ...offer, state: "given_up", refusal: null });
      recordFate(transaction, offer, "given_up", why);
      const facts = transaction.facts(offer.key);
      if (facts && !loadAlert(transaction.database, offer)?.reminder)
        transaction.apply(facts, { kind: "given_up", episode: offer.episode });
    });
  }

  /** Deletes an alert's row. `action` is what history says of it, if anything. */
  #close(offer: Offer, action: string | null, detail: string | null = null): void {
    this.#leaveLine(offer);
    this.#open.delete(offer);
    this.#parts.records.add((transaction) => {
      if (action) recordFate(transaction, offer, action, detail);
      deleteQueuedAlert(transaction.database, offer);
    });
  }

  #leaveLine(offer: Offer): void {
    this.#parts.line.delete(offer);
    this.refused.delete(offer);
    this.#pending.delete(offer.id);
    this.#withRefusal.delete(offer);
    this.#successes.delete(offer);
    this.#parts.onGone(offer);
  }

  #save(offer: Offer): void {
    this.#parts.records.add(({ database }) => saveQueuedAlert(database, offer));
  }

  #charge(offers: Offer[]): void {
    const results = offers.filter(({ type, state }) => type !== "needs_attention" && state === "pending");
    if (results.length === 0) return;
    this.#parts.budget?.charge(results);
    this.#saveBudget();
  }

  #saveBudget(): void {
    const { budget, name, records } = this.#parts;
    if (budget) records.add(({ database }) => saveKept(database, `budget of ${name}`, budget.stored()));
  }
}
