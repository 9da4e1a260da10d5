import { messageOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { findConnection, gatewayEvents, readSavedConnection, type Target } from "#client";
import { savedGatewayOf } from "../answering/mode.ts";
import { hasDesktop, NO_NOTIFIER, notifierOf, showNotification } from "../courier/desktop/notifier.ts";
import { ensureCourier } from "../courier/start.ts";
import type { InstallPaths } from "../install-paths.ts";
import { settingsOrCautious } from "../settings.ts";
import { spoolFor } from "../spool/choose.ts";
import type { Check } from "./check.ts";

const name = "desktop";
const ONLY_OUTAGE = "Alerts show here only while the gateway cannot be reached.";

const warning = (detail: string, remedy: string): Check => ({ name, state: "warning", detail, remedy });

/** A gateway of the first release sends the board in place of a link. */
async function hasLinks(target: Target): Promise<boolean> {
  for await (const { name } of gatewayEvents(target, AbortSignal.timeout(10_000), "doctor")) return name === "link";
  throw new UserError("the gateway closed its event stream.");
}

async function checkWay(paths: InstallPaths, env: Environment, isAlways: boolean): Promise<Check> {
  // Not the spool of this environment: looking that up would store any token that it names.
  const spool = readSavedConnection(paths.home) && spoolFor(paths.home, {});
  const saved = spool && savedGatewayOf(spool);
  const used = findConnection({ ...env, AGENTBEACON_HOME: paths.home });
  if (!spool || !saved || saved.target.url !== used?.url || saved.target.token !== used.token)
    return warning(ONLY_OUTAGE, "Run `agentbeacon connect`, and set no AGENTBEACON_URL or AGENTBEACON_TOKEN.");
  // With no session here, no hook would start it.
  if (isAlways) ensureCourier(paths, spool, env);
  if (!(await hasLinks(saved.target))) return warning(ONLY_OUTAGE, "For the others, upgrade the gateway.");
  const notifier = notifierOf(env);
  const remedy = "To have them withdrawn, and to click them, install terminal-notifier.";
  const detail = `Alerts that wait for the desk show here, by ${notifier}.`;
  return { name, state: "ok", detail, ...(notifier === "osascript" && { remedy }) };
}

/** No check where there is no desktop, or its notifications are off. The phone works without them, so none fails. */
export async function checkDesktop(
  paths: InstallPaths,
  env: Environment,
  { testAlert = false } = {},
): Promise<Check[]> {
  const mode = settingsOrCautious(paths.home, env).desktopNotifications;
  if (mode === "off" || !hasDesktop(env)) return [];
  if (!notifierOf(env)) return [warning("No notification can be shown.", NO_NOTIFIER)];
  let remedy = "Check that this desktop runs a notification daemon.";
  try {
    if (testAlert) await showNotification({ title: "AgentBeacon", text: "This is a test from doctor." }, env);
    if (mode === "outage") return [{ name, state: "ok", detail: ONLY_OUTAGE }];
    remedy = "Check that the gateway is reached, and that any proxy passes its event stream on.";
    return [await checkWay(paths, env, mode === "always")];
  } catch (error) {
    return [warning(messageOf(error).split("\n")[0] ?? "", remedy)];
  }
}
