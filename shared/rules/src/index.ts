// What a report or an observation means for a session, as pure functions.

export { type AlertMatter, stateOfMatter } from "./alert-matter.ts";
export { apply, type Effects, type Input, viewOf, waitAnswer } from "./apply.ts";
export { type ClockMove, moveBack, moveDeadline, moveFacts, movePast } from "./clock-move.ts";
export { readClosing } from "./closing/read-closing.ts";
export { deriveStatus, iso } from "./derive.ts";
export { type DeskMatter, deskMatters } from "./desk.ts";
export {
  differsBeyondHeardAt,
  type Facts,
  type HeldAsk,
  type Instant,
  MAIN,
  newFacts,
  type OpenWait,
} from "./facts.ts";
export { isSameProject, type Mute, mutedUntil } from "./mutes.ts";
export { factsAfter } from "./offline.ts";
export { isQuiet, parseQuietHours, type QuietHours } from "./quiet-hours.ts";
export { dependsOnMachine } from "./silence.ts";
export {
  type Context,
  DEFAULT_RULES,
  type HandleState,
  type HistoryRow,
  type RaisedAlert,
  type Rules,
} from "./step.ts";
export { dueAt } from "./timers.ts";
export { titleOf } from "./titles.ts";
