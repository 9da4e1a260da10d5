import { livingCourier } from "../courier/lock.ts";
import { spoolsIn } from "../spool/choose.ts";
import type { Check } from "./check.ts";

const SETTING =
  "In System Settings, Privacy & Security, Local Network, allow the terminal or editor that runs your agents, and " +
  "node if it is listed. tmux cannot be allowed there: start it from Terminal or over SSH, or reach the gateway by " +
  "a tunnel or Tailscale.";

/** Node's words for a connection that macOS forbids, to a private, link-local or unique local address. */
const FORBIDDEN = /\bEHOSTUNREACH (10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|169\.254\.|fe80:|f[cd][0-9a-f]{2}:)/i;

/**
 * macOS 15 and later keep a program off the local network unless the app that started it is allowed there, and report
 * that as "no route to host". A courier keeps the standing of the agent that started it, so it can be blocked while
 * `doctor` in Terminal gets through. Takes the other checks, and gives one more if they show this.
 * https://developer.apple.com/documentation/technotes/tn3179-understanding-local-network-privacy
 */
export function checkLocalNetwork(checks: readonly Check[], home: string, platform: NodeJS.Platform): Check[] {
  const name = "local network";
  const blocked = checks.filter(({ state, detail }) => state === "failed" && FORBIDDEN.test(detail));
  if (platform !== "darwin" || blocked.length === 0) return [];
  if (!checks.some((check) => check.name === "gateway" && check.state === "ok")) {
    const detail = "Either the gateway's machine is off, or macOS's Local Network Privacy blocks this program.";
    return [
      { name, state: "warning", detail, remedy: `If a browser here reaches the gateway, it is macOS. ${SETTING}` },
    ];
  }
  const couriers = spoolsIn(home).flatMap((spool) => livingCourier(spool)?.pid ?? []);
  const restart = [...couriers.map((pid) => `kill ${pid}`), "agentbeacon connect"].join("; ");
  return [
    {
      name,
      state: "failed",
      detail: "This terminal reaches the gateway and the courier does not: macOS's Local Network Privacy blocks it.",
      remedy: `${SETTING} To send what waits now, start the courier from here: \`${restart}\`.`,
    },
  ];
}
