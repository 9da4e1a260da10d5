import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { connectionFile } from "#client";
import { pathIn, type Spool } from "../paths.ts";
import { readReporterSettings } from "../settings.ts";
import { spoolsIn } from "../spool/choose.ts";
import { readDelivery, readSpoolState } from "../spool/state.ts";
import { ago, type Check, failure } from "./check.ts";
import { checkLocalNetwork } from "./local-network.ts";

/** The courier tries at least every 15 s, so a report that has waited this long is stuck. */
const STUCK_AFTER_MS = 30_000;

const COPY_NOTED_MS = 7 * 24 * 3_600_000;

export function checkSettings(home: string, env: Environment): Check {
  try {
    const { sendText } = readReporterSettings(home, env);
    return { name: "settings", state: "ok", detail: sendText ? "They are valid." : "They are valid. No text is sent." };
  } catch (error) {
    return failure("settings", error, "Mend the setting. Until then, reports go without their text.");
  }
}

function checkBacklog(spool: Spool): Check {
  const name = "spool";
  const {
    waiting,
    limit,
    oldestAt = Date.now(),
    unreadable,
    error,
    deliveredAt,
    copiedAt,
    logFile,
  } = readSpoolState(spool);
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
    return { name, state: "warning", detail, remedy: `See ${logFile}, then delete ${pathIn(spool, "unreadable")}.` };
  }
  const connectedAt = statSync(connectionFile(spool.home), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (copiedAt !== undefined && copiedAt > Math.max(connectedAt, Date.now() - COPY_NOTED_MS)) {
    const detail = `A copy of this home folder reported too, ${ago(copiedAt)}. Nothing is lost, but both show as one machine.`;
    const remedy =
      "Give one of them a token of its own, from `agentbeacon token add NAME`, and run `agentbeacon connect`.";
    return { name, state: "warning", detail, remedy };
  }
  const last = deliveredAt ? ` The last delivery was ${ago(deliveredAt)}.` : "";
  return { name, state: "ok", detail: `${waiting > 0 ? `${waiting} on the way.` : "Nothing is waiting."}${last}` };
}

/** An editor that is started from the desktop lacks the shell's variables, and so do its hooks. */
function checkProxy(gateway: Check[], faults: Check[]): Check[] {
  const isProxied = ({ detail }: Check): boolean => detail.includes("through the proxy");
  const goesDirectly = (fault: Check): boolean => fault.detail.includes("cannot reach") && !isProxied(fault);
  if (!gateway.some((check) => check.state === "ok" && isProxied(check)) || !faults.some(goesDirectly)) return [];
  const detail = "This terminal reaches the gateway through a proxy, and the agents' hooks name none.";
  return [{ name: "proxy", state: "failed", detail, remedy: "Set the same variables where the agents are started." }];
}

function checkWritable(home: string): Check[] {
  const probe = join(home, `.doctor-${process.pid}`);
  try {
    if (existsSync(home)) writeFileSync(probe, "probe");
    return [];
  } catch (error) {
    const detail = `Hooks cannot write to ${home} (${codeOf(error)}), so their reports do not outlast an outage.`;
    return [
      { name: "spool", state: "failed", detail, remedy: "Free some space there, and check that it is yours to write." },
    ];
  } finally {
    if (existsSync(probe)) rmSync(probe);
  }
}

/**
 * A line for each spool with a fault, or else one for the spool that is most in use. `gateway` has this process's own
 * checks of the gateway, to compare with how the couriers fare.
 */
export function checkSpools(
  home: string,
  gateway: Check[] = [],
  platform: NodeJS.Platform = process.platform,
): Check[] {
  try {
    const lastUse = (spool: Spool): number => readDelivery(spool).deliveredAt ?? 0;
    const checks = spoolsIn(home)
      .toSorted((a, b) => lastUse(b) - lastUse(a))
      .map((spool): Check => {
        const check = checkBacklog(spool);
        if (spool.folder === home || check.state !== "failed") return check;
        return { ...check, remedy: `${check.remedy} To give them up, delete ${spool.folder}.` };
      });
    const faults = [...checkWritable(home), ...checks.filter(({ state }) => state !== "ok")];
    return [
      ...(faults.length > 0 ? faults : checks.slice(0, 1)),
      ...checkProxy(gateway, faults),
      ...checkLocalNetwork([...gateway, ...faults], home, platform),
    ];
  } catch (error) {
    return [failure("spool", error, `Make all of ${home} this user's again: an agent may have run under sudo.`)];
  }
}
