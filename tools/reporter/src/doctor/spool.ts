import type { Environment } from "@agentbeacon/contract/home";
import { pathOf } from "../paths.ts";
import { readReporterSettings } from "../settings.ts";
import { readSpoolState } from "../spool/state.ts";
import { ago, type Check, failure } from "./check.ts";

/** The courier tries at least every 15 s, so a report that has waited this long is stuck. */
const STUCK_AFTER_MS = 30_000;

export function checkSettings(home: string, env: Environment): Check {
  try {
    const { sendText } = readReporterSettings(home, env);
    return { name: "settings", state: "ok", detail: sendText ? "They are valid." : "They are valid. No text is sent." };
  } catch (error) {
    return failure("settings", error, "Mend the setting. Until then, reports go without their text.");
  }
}

function checkBacklog(home: string): Check {
  const name = "spool";
  const { waiting, limit, oldestAt = Date.now(), unreadable, error, deliveredAt, logFile } = readSpoolState(home);
  const backlog = `${waiting} waiting (it holds ${limit}), the oldest from ${ago(oldestAt)}.`;
  if (waiting > 0 && error) {
    const [cause, ...advice] = error.message.split("\n");
    const remedy = `${advice.join(" ") || `See ${logFile}.`} Once that is mended, they are sent within 15 s.`;
    return { name, state: "failed", detail: `${backlog} The last try failed: ${cause}`, remedy };
  }
  if (waiting > 0 && Date.now() - oldestAt > STUCK_AFTER_MS) {
    const remedy = `Run \`agentbeacon connect\`, which starts the courier. If they stay, see ${logFile}.`;
    return { name, state: "failed", detail: backlog, remedy };
  }
  if (unreadable > 0) {
    const detail = `${unreadable} set aside, as damaged or from a later version.`;
    return { name, state: "warning", detail, remedy: `See ${logFile}, then delete ${pathOf(home, "unreadable")}.` };
  }
  const last = deliveredAt ? ` The last delivery was ${ago(deliveredAt)}.` : "";
  return { name, state: "ok", detail: `${waiting > 0 ? `${waiting} on the way.` : "Nothing is waiting."}${last}` };
}

export function checkSpool(home: string): Check {
  try {
    return checkBacklog(home);
  } catch (error) {
    return failure("spool", error, `Make all of ${home} this user's again: an agent may have run under sudo.`);
  }
}
