import type { Answer } from "./ask.ts";

/** An alert that has waited because the person was at the desk, worded for a desktop notification. */
export interface DeskAlert {
  /** The same for as long as its matter is open. */
  id: string;
  title: string;
  text: string;
  /** A question or a failure, which should stay on the screen. */
  lasting: boolean;
  /** It is quiet hours. */
  silent: boolean;
  /** Given only to the session's own machine. */
  session?: { key: string; agent: string; sessionId: string; folder?: string };
}

/** All that a desktop should have on its screen. Any other notification of the gateway's is withdrawn. */
export interface DeskState {
  show: DeskAlert[];
  /** The ids of those that may stay if they are there already. */
  keep: string[];
}

/** `GET /api/v1/stream?link=NAME`: the events for one courier, in place of the board. `link` comes first. */
export interface LinkEvents {
  link: Record<string, never>;
  /** `hash` is the SHA-256, in hex, of `shownOf` the ask as the gateway showed it. */
  answer: { id: string; hash: string; answer: Answer };
  /** Only with `&desktop=1`, and for a token that may view the board. It comes after `link`, and at each change. */
  desk: DeskState;
  /** The gateway is choosing a desktop. The courier should say at once, in a batch, when its keyboard was last used. */
  presence: Record<string, never>;
}
