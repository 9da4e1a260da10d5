import { UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";

export type FaultKind = "absent" | "certificate" | "key" | "busy" | "deleted" | "refused" | "unreached" | "storage";

export class HueFault extends UserError {
  readonly kind: FaultKind;
  readonly detail: string;
  readonly remedy: string;
  /** How long the bridge asked to be left alone. */
  retryAfterMs = 0;

  constructor(kind: FaultKind, detail: string, remedy: string) {
    super(`${detail} ${remedy}`, "unreachable");
    this.kind = kind;
    this.detail = detail;
    this.remedy = remedy;
  }
}

/** A fault that comes back sooner than this is the same trouble, and not worth another line. */
const SAME_TROUBLE_MS = 10 * 60_000;

/** What is wrong now, by subject: the bridge, a light, the disk. Each trouble is logged once. */
export class Faults {
  readonly #log: Pick<Logger, "warn" | "info">;
  readonly #open = new Map<string, { fault: HueFault; logged: boolean }>();
  readonly #lastSeen = new Map<string, number>();

  constructor(log: Pick<Logger, "warn" | "info">) {
    this.#log = log;
  }

  raise(subject: string, fault: HueFault): void {
    const trouble = `${subject} ${fault.kind}`;
    const open = this.#open.get(subject);
    const lately = performance.now() - (this.#lastSeen.get(trouble) ?? Number.NEGATIVE_INFINITY) < SAME_TROUBLE_MS;
    const isNews = open?.fault.kind !== fault.kind && !lately;
    if (isNews) this.#log.warn(fault.message);
    this.#lastSeen.set(trouble, performance.now());
    this.#open.set(subject, { fault, logged: isNews || (open?.logged ?? false) });
  }

  clear(subject: string): void {
    const open = this.#open.get(subject);
    if (open?.logged) this.#log.info(`No longer so: ${open.fault.detail}`);
    this.#open.delete(subject);
  }

  has(subject: string): boolean {
    return this.#open.has(subject);
  }

  subjects(): string[] {
    return [...this.#open.keys()];
  }

  all(): HueFault[] {
    return Array.from(this.#open.values(), ({ fault }) => fault);
  }
}
