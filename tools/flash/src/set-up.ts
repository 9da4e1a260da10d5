import { UserError } from "@agentbeacon/contract";
import { describeBroker } from "./broker-address.ts";
import type { Display } from "./display.ts";
import { type BrokerRequest, enrol, planEnrolment } from "./enrol.ts";
import type { Surroundings } from "./surroundings.ts";
import { joinWifi, printNetworks, type WifiRequest } from "./wifi.ts";

export interface SetUp {
  /** `keep` leaves the board on the network that it has. */
  wifi: WifiRequest | "keep";
  broker: BrokerRequest;
}

/** Puts a display on Wi-Fi, unless it is to keep its network, and then connects it to the broker. */
export async function setUp(display: Display, request: SetUp, surroundings: Surroundings, json = false): Promise<void> {
  const { env, terminal, print, patience } = surroundings;
  if (request.wifi !== "keep" && request.wifi.ssid === undefined && !terminal.ask) {
    printNetworks(await display.scan(), print, json);
    throw new UserError(
      "no network was chosen, so the display was not set up.\nName one with `agentbeacon provision --ssid NAME`.",
    );
  }

  const enrolment = await planEnrolment(request.broker, env, terminal);
  if (request.wifi !== "keep") await joinWifi(display, request.wifi, terminal);
  else if (!(await display.status()).ssid)
    throw new UserError("the board has no Wi-Fi to keep.\nName a network with --ssid.");

  terminal.say(`Connecting to ${describeBroker(enrolment.broker)}…`);
  const name = await enrol(display, enrolment, patience);
  terminal.say(`The display has joined the broker as ${name}, and now shows your agents.`);
}
