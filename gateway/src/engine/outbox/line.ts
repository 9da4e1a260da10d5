import type { Instant } from "#rules";
import type { QueuedAlert } from "../../store/outbox.ts";

/** A stored alert, and how the attempts at it have gone since the gateway started. Times are on the monotonic clock. */
export interface Offer extends QueuedAlert {
  /** An attempt that carries it is under way. */
  busy: boolean;
  /** Attempts that drew an error or no answer. */
  errors: number;
  refusals: number;
  /** How often it has drawn an error although the destination takes other alerts. */
  strikes: number;
  /** -Infinity until its first attempt. */
  triedAt: number;
  /** After a strike, it is passed over until then. */
  restsUntil: number;
}

export function offerOf(queued: QueuedAlert): Offer {
  return { ...queued, busy: false, errors: 0, refusals: 0, strikes: 0, triedAt: -Infinity, restsUntil: -Infinity };
}

/** What one attempt carries: an alert, the withdrawal of one that is shown, or a summary of it and others. */
export interface Parcel {
  offer: Offer;
  /** It is no open question, but stands ahead of one. */
  aheadOfQuestion?: boolean;
  /** Lists the alerts of a summary. */
  summarised?: () => Offer[];
}

/** The alerts that wait for a destination, in the order in which they should go. */
export interface Line {
  /** An offer whose `over` changes is deleted first, and added again afterwards. */
  add(offer: Offer): void;
  delete(offer: Offer): void;
  /** What leads to an open question. */
  questions(): Iterable<Parcel>;
  /** All else that may go now, the most urgent first. */
  others(): Iterable<Parcel>;
  /** Since when the longest-waiting alert has been free to go. In the future if all are held back, else Infinity. */
  dueSince(): Instant;
  /** When the next alert that is held back may go, or Infinity. */
  opensAt(): Instant;
}

export const isOpenQuestion = ({ type, over }: QueuedAlert): boolean => type === "needs_attention" && !over;

/** A session's key is the machine, the agent and the session's id, with colons between. This is the first two. */
export const agentOf = ({ key }: { key: string }): string => key.slice(0, key.lastIndexOf(":"));

export function firstOf<Item>(items: Iterable<Item>): Item | undefined {
  const [first] = items;
  return first;
}
