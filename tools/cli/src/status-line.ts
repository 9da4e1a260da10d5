import { ALERT_TYPES, type AlertType, cutText, isOutcome, type Session } from "@agentbeacon/contract";
import { nameOf, SHAPES, typeOf } from "./session-text.ts";

const NAME_CHARS = 24;

/** What tmux's formats, the shells' prompts and menu bars' plugins would obey rather than show. */
const MARKUP = /[#%$`\\|!<>&]/g;

/** How many sessions there are of each kind, the most urgent first. What was acknowledged no longer counts. */
export function countsOf(sessions: readonly Session[]): [AlertType, number][] {
  const open = sessions.filter(({ acknowledged }) => !acknowledged);
  const counts = ALERT_TYPES.map((type): [AlertType, number] => [
    type,
    open.filter((each) => typeOf(each) === type).length,
  ]);
  return counts.filter(([, count]) => count > 0);
}

/** Such as `!2 ✓1 ∿3 Fix the checkout`. It names the most urgent session, if that has news. Empty for an empty board. */
export function statusLine(sessions: readonly Session[]): string {
  const urgent = sessions.find(({ status, acknowledged, stale }) => isOutcome(status) && !acknowledged && !stale);
  const name = urgent && cutText(nameOf(urgent).replace(MARKUP, " ").replace(/ +/g, " ").trim(), NAME_CHARS);
  return [...countsOf(sessions).map(([type, count]) => `${SHAPES[type]}${count}`), ...(name ? [name] : [])].join(" ");
}
