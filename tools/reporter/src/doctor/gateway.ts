import { statSync } from "node:fs";
import {
  formatDuration,
  type Health,
  type ProviderHealth,
  type TestAlertAnswer,
  UserError,
  type WhoAmI,
} from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { type Connection, callGateway, connectionFile, identify, requireConnection, wayTo } from "#client";
import { type Check, failure } from "./check.ts";
import { checkVersion } from "./version.ts";

/** Reports are ordered without trusting a clock, but a deadline given as a time and a signed webhook both need one. */
const CLOCK_TOLERANCE_MS = 120_000;

/** Longer than the gateway's own attempt at the webhook. */
const TEST_ALERT_TIMEOUT_MS = 30_000;

const SEE_LOG = "See the gateway's log.";

function checkToken({ name }: WhoAmI, home: string): Check {
  const path = connectionFile(home);
  if ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) {
    const detail = "Other users of this machine can read it.";
    return { name: "token", state: "failed", detail, remedy: `Run \`chmod 600\` on ${path}.` };
  }
  return { name: "token", state: "ok", detail: `This machine is ${name}.` };
}

function checkClock({ time }: WhoAmI): Check {
  const ahead = Date.now() - Date.parse(time);
  if (Math.abs(ahead) <= CLOCK_TOLERANCE_MS)
    return { name: "clock", state: "ok", detail: "It agrees with the gateway's." };
  return {
    name: "clock",
    state: "failed",
    detail: `This machine is ${formatDuration(Math.abs(ahead))} ${ahead > 0 ? "ahead of" : "behind"} the gateway.`,
    remedy: "Turn on network time on whichever is wrong: `timedatectl set-ntp true` on Linux, Date & Time on macOS.",
  };
}

function checkProvider({ name, state, detail, remedy }: ProviderHealth): Check {
  if (state === "failing") return { name, state: "failed", detail, remedy: remedy ?? SEE_LOG };
  // Warn only if the webhook is off: without it nothing reaches the phone, while the other providers are optional.
  if (state === "off" && name === "webhook") {
    return { name, state: "warning", detail, remedy: remedy ?? "Set AGENTBEACON_WEBHOOK_URL on the gateway." };
  }
  return { name, state, detail, remedy };
}

async function checkTestAlert(connection: Connection): Promise<Check> {
  const name = "test alert";
  const remedy = "Check AGENTBEACON_WEBHOOK_URL on the gateway, and that the gateway can reach it.";
  try {
    const call = { body: {}, signal: AbortSignal.timeout(TEST_ALERT_TIMEOUT_MS) };
    const { delivered, detail } = await callGateway<TestAlertAnswer>(connection, "/api/v1/test-alert", call);
    return delivered ? { name, state: "ok", detail } : { name, state: "failed", detail, remedy };
  } catch (error) {
    return failure(name, error, remedy);
  }
}

interface GatewayChecks {
  testAlert?: boolean;
  /** This machine's AgentBeacon, to compare with the gateway's. */
  packageFolder?: string;
}

/** From this machine's connection through to the webhook. It stops at a link without which the rest cannot be seen. */
export async function checkGateway(
  home: string,
  env: Environment,
  { testAlert = true, packageFolder }: GatewayChecks = {},
): Promise<Check[]> {
  const checks: Check[] = [];
  try {
    const connection = requireConnection({ ...env, AGENTBEACON_HOME: home });
    const me = await identify(connection);
    const { proxy } = await wayTo(connection, {});
    const detail = `${connection.url} answers${proxy ? ` through the proxy ${proxy}` : ""}, with version ${me.version}.`;
    checks.push({ name: "gateway", state: "ok", detail });
    checks.push(checkToken(me, home), checkClock(me));
    if (me.rights?.includes("history") === false) {
      const why = "This token may only report, so the gateway's health is not checked.";
      return [...checks, { name: "health", state: "off", detail: why }];
    }

    const providers = async (): Promise<ProviderHealth[]> =>
      (await callGateway<Health>(connection, "/api/v1/health")).providers;
    const hasWebhook = (await providers()).some(({ name, state }) => name === "webhook" && state !== "off");
    const test = testAlert && hasWebhook ? [await checkTestAlert(connection)] : [];
    // The providers are read again, since a test alert that goes through ends the webhook's warning.
    checks.push(...(await providers()).map(checkProvider), ...test);
    if (packageFolder) checks.push(await checkVersion(connection, me.version, packageFolder));
  } catch (error) {
    const refused = error instanceof UserError && error.code === "unauthorized";
    checks.push(failure(refused ? "token" : "gateway", error, "Mend that, then run `agentbeacon doctor` again."));
  }
  return checks;
}
