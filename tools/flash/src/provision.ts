import { plainText } from "@agentbeacon/contract";
import { Display, type Identity, type Look, type Status } from "./display.ts";
import { findPort, withLine } from "./ports.ts";
import { type SetUp, setUp } from "./set-up.ts";
import type { Surroundings } from "./surroundings.ts";
import { printNetworks } from "./wifi.ts";

/** What to do to a display, in the order in which it is done. */
export interface ProvisionRequest {
  port?: string;
  erase?: boolean;
  look?: Look;
  testPattern?: boolean;
  scan?: boolean;
  setUp?: SetUp;
  status?: boolean;
  log?: boolean;
  json?: boolean;
}

function describeLook({ rotation, order, invert, brightness }: Status): string {
  return `rotation ${rotation}, colour order ${order}, ${invert ? "inverted" : "not inverted"}, brightness ${brightness}%`;
}

function describeStatus({ board, chip, version }: Identity, status: Status): string {
  return [
    `Board     ${board} (${chip}), id ${status.id}`,
    `Firmware  ${version}`,
    `Wi-Fi     ${status.ssid ? `${status.ssid}: ${status.wifi}` : "not set"}`,
    `Broker    ${["broker", "both"].includes(status.stored) ? status.link : "not set"}`,
    `Screen    ${describeLook(status)}`,
  ]
    .map(plainText)
    .join("\n");
}

async function applyChanges(display: Display, request: ProvisionRequest, { terminal }: Surroundings): Promise<void> {
  if (request.erase) {
    await display.erase();
    terminal.say(
      "Erased the settings. The board's token stays valid until `agentbeacon token revoke NAME` on the gateway.",
    );
  }
  if (request.look) {
    await display.setLook(request.look);
    terminal.say(`Stored: ${describeLook(await display.status())}.`);
  }
  if (request.testPattern !== undefined) {
    await display.showTestPattern(request.testPattern);
    terminal.say(
      request.testPattern ? "Showing the test pattern. End it with --no-test-pattern." : "Ended the test pattern.",
    );
  }
}

export async function provision(request: ProvisionRequest, surroundings: Surroundings): Promise<void> {
  const { ports, terminal, print, patience } = surroundings;
  const { port, json, log, ...commands } = request;
  const { path } = await findPort(ports, port, terminal);
  await withLine(ports, path, 0, async (line) => {
    const display = new Display(line, patience);
    if (Object.values(commands).some((command) => command !== undefined)) {
      const identity = await display.greet();
      await applyChanges(display, request, surroundings);
      if (request.scan) printNetworks(await display.scan(), print, json);
      if (request.setUp) await setUp(display, request.setUp, surroundings, json);
      if (request.status || (json && !request.scan && !log)) {
        const status = await display.status();
        print(json ? JSON.stringify({ ...identity, ...status }) : describeStatus(identity, status));
      }
    }
    if (log) {
      terminal.say(`Showing the log of ${path}. Press the board's RST to see it start, and Ctrl-C to stop.`);
      await display.followLog((text) => print(json ? JSON.stringify({ line: text }) : text));
    }
  });
}
