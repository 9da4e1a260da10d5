import type { Logger } from "pino";
import type { TimeSource } from "../clock.ts";

export const THROTTLE_WINDOW_MS = 60_000;
const FAILURES_ALLOWED = 20;
const ADDRESSES_KEPT = 1000;

/**
 * Counts wrong tokens by address. A right token is never counted or refused, because behind a tunnel every caller has
 * the same address.
 */
export class Throttle {
  readonly #time: TimeSource;
  readonly #log: Logger;
  readonly #failures = new Map<string, number>();
  #since = Number.NEGATIVE_INFINITY;

  constructor(time: TimeSource, log: Logger) {
    this.#time = time;
    this.#log = log;
  }

  /** Records a failure. Returns whether the address has had too many. */
  fail(address = "unknown"): boolean {
    if (this.#time.monotonic() - this.#since > THROTTLE_WINDOW_MS) {
      this.#failures.clear();
      this.#since = this.#time.monotonic();
    }
    const source = this.#failures.has(address) || this.#failures.size < ADDRESSES_KEPT ? address : "many";
    const failures = (this.#failures.get(source) ?? 0) + 1;
    this.#failures.set(source, failures);
    if (failures === 1) this.#log.warn({ address: source }, "refused a wrong or missing token");
    if (failures === FAILURES_ALLOWED + 1) this.#log.warn({ address: source }, "too many wrong tokens; throttling");
    return failures > FAILURES_ALLOWED;
  }
}
