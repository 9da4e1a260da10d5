import { type Batch, type BatchAnswer, LIMITS, UserError, utf8Bytes } from "@agentbeacon/contract";
import type { Connection } from "#client";
import { callGateway, type Target } from "#client";
import { writeJson } from "#files";
import { log } from "../log.ts";
import { pathIn, type Spool } from "../paths.ts";
import { otherTokensFor } from "../spool/choose.ts";
import type { NumberedEntry } from "../spool/entry.ts";
import type { Backlog, Guard } from "./backlog.ts";
import { ProxyChoice } from "./proxy-choice.ts";

type Sendable = Pick<NumberedEntry, "seq" | "observation" | "answerTo">;

/** The first size crosses a link of 64 kbit/s in 4 s. From there it follows what the link turns out to carry. */
const BATCH_BYTES = { first: 32_000, least: 500, most: LIMITS.bodyBytes / 2 };

/** A batch's size aims at this time, well within the 10 s that a call is allowed. */
const BATCH_AIM_MS = 2500;

/** Up to this many waiting entries are sent as they are. */
const THINNED_ABOVE = 20;

/** Whether the call failed before connecting. Such a failure is no reason to make batches smaller. */
function neverConnected(error: unknown): boolean {
  const cause = error instanceof UserError ? error.cause : undefined;
  const first = cause instanceof AggregateError ? cause.errors[0] : cause;
  return ["connect", "getaddrinfo"].includes((first as NodeJS.ErrnoException | undefined)?.syscall ?? "");
}

/** Sends a spool to its gateway in batches, and keeps the two in step. */
export class Sender {
  readonly #spool: Spool;
  readonly #backlog: Backlog;
  readonly #guarded: Guard;
  /** The last number that the gateway is believed to have. Undefined until it has answered this courier. */
  #after?: number;
  /** Observations that the gateway has lost. They are sent ahead of the queue. */
  #resent: Sendable[] = [];
  /** The last number of each batch that went unanswered, and so may have arrived. */
  readonly #unanswered = new Set<number>();
  readonly #proxies = new ProxyChoice();
  #batchBytes: number = BATCH_BYTES.first;
  #refusals = 0;

  constructor(spool: Spool, backlog: Backlog, guarded: Guard) {
    this.#spool = spool;
    this.#backlog = backlog;
    this.#guarded = guarded;
    this.#proxies.learn([process.env]);
  }

  get hasEntries(): boolean {
    return this.#resent.length + this.#backlog.queue.entries.length > 0;
  }

  /** Sends one batch. `last` says that no heartbeat will follow. Returns whether the gateway has been told so. */
  async send(
    target: Connection & Target,
    { presentAt, last }: { presentAt?: number; last: boolean },
  ): Promise<boolean> {
    const { queue } = this.#backlog;
    this.#learnProxies();
    const entries = this.#nextBatch();
    const final = last && entries.length === this.#resent.length + queue.entries.length;
    const after = this.#after ?? queue.confirmed;
    const observations = entries.map(({ seq, observation }) => ({ ...observation, seq }));
    const lastSeq = Math.max(after, entries.at(-1)?.seq ?? after);
    this.#unanswered.add(lastSeq);
    const answer = await this.#post(target, {
      v: 1,
      spool: queue.id,
      after,
      sentAt: Date.now(),
      presentAt,
      final,
      observations,
    });
    if (answer.outOfStep || answer.through !== lastSeq) {
      this.#getInStep(answer.through);
      return final && !this.hasEntries;
    }
    this.#unanswered.clear();
    this.#after = lastSeq;
    this.#resent = this.#resent.filter(({ seq }) => seq > lastSeq);
    for (const result of answer.results) this.#handOver(result, entries);
    // Confirm only up to this batch's last entry. Later ones that the gateway already has stay queued, to be sent again
    // for their answers.
    this.#guarded("spool", () => queue.confirm(entries.at(-1)?.seq ?? -1));
    return final;
  }

  #learnProxies(): void {
    const { watches, queue } = this.#backlog;
    const watched = [...watches.values()].sort((a, b) => a.heardAt - b.heardAt);
    this.#proxies.learn(
      [...watched, ...queue.entries.map(({ leads }) => leads)].flatMap((each) => (each?.env ? [each.env] : [])),
    );
  }

  /** The oldest entries, as many as the link is likely to carry in time. */
  #nextBatch(): Sendable[] {
    const { queue } = this.#backlog;
    if (queue.entries.length > THINNED_ABOVE) {
      // Before thinning, ask with an empty batch what the gateway has. Thinning could remove the entry that an earlier
      // courier sent last, and the gateway's number would then look like another spool's.
      if (this.#after === undefined) return [];
      this.#guarded("spool", () => this.#backlog.thin(this.#unanswered));
    }
    let bytes = 0;
    return [...this.#resent, ...queue.entries]
      .slice(0, LIMITS.observationsPerBatch)
      .filter(({ observation }, index) => {
        bytes += utf8Bytes(JSON.stringify(observation));
        return index === 0 || bytes < this.#batchBytes;
      });
  }

  async #post(target: Connection & Target, body: Batch): Promise<BatchAnswer> {
    // When a token in an environment is replaced, what was spooled under the old one goes out under the new.
    const others =
      this.#refusals > 0 ? (this.#guarded("tokens", () => otherTokensFor(target, this.#spool.home)) ?? []) : [];
    const tokens = [target.token, ...others];
    const token = tokens[this.#refusals % tokens.length];
    const [began, bytes] = [performance.now(), utf8Bytes(JSON.stringify(body))];
    const resize = (wanted: number): void => {
      this.#batchBytes = Math.min(Math.max(wanted, BATCH_BYTES.least), BATCH_BYTES.most);
    };
    try {
      const answer = await this.#proxies.use((proxyVariables) =>
        callGateway<BatchAnswer | null>({ ...target, token, proxyVariables }, "/api/v1/observations", { body }),
      );
      const tookAll = answer?.outOfStep || (answer?.through ?? Number.NaN) >= (body.observations.at(-1)?.seq ?? -1);
      if (!Array.isArray(answer?.results) || !tookAll) {
        throw new UserError(`${target.url} did not confirm the reports, as a gateway would. Check the address.`);
      }
      const carried = (bytes * BATCH_AIM_MS) / (performance.now() - began);
      // A small batch's time is mostly the round trip, so it never argues for a smaller size.
      resize(
        Math.min(bytes > this.#batchBytes / 2 ? carried : Math.max(carried, this.#batchBytes), this.#batchBytes * 4),
      );
      return answer;
    } catch (error) {
      if (error instanceof UserError && error.code === "unauthorized") this.#refusals++;
      else if (body.observations.length > 1 && !neverConnected(error)) resize(bytes / 4);
      throw error;
    }
  }

  /**
   * Recovers when the gateway's last number, `through`, is not the expected one, and queues what it has lost for
   * resending.
   */
  #getInStep(through: number): void {
    const { queue } = this.#backlog;
    const isOurs =
      through <= queue.confirmed || this.#unanswered.has(through) || queue.entries.some(({ seq }) => seq === through);
    if (!isOurs) queue.takeNewId();
    this.#after = isOurs ? through : -1;
    const lost = this.#backlog.forgotten(this.#after, queue.confirmed);
    this.#resent = lost.map(({ seq, observation }) => ({ seq, observation: { ...observation, resent: true } }));
    if (lost.length > 0) log(this.#spool.home, "courier", `the gateway has lost reports, so ${lost.length} go again.`);
  }

  /** Gives the gateway's answer to whoever awaits it. */
  #handOver(result: BatchAnswer["results"][number], entries: readonly Sendable[]): void {
    const { answerTo, observation } = entries.find(({ seq }) => seq === result.seq) ?? {};
    if (answerTo) this.#guarded("answers", () => writeJson(pathIn(this.#spool, "answers", answerTo), result));
    if ("error" in result)
      log(this.#spool.home, `the gateway refused a ${observation?.kind} observation`, result.error.message);
  }
}
