import { UserError } from "@agentbeacon/contract";
import { describeBroker } from "./broker-address.ts";
import type { Display } from "./display.ts";
import { type BrokerRequest, enrol, planEnrolment } from "./enrol.ts";
import type { Surroundings } from "./surroundings.ts";
import { type ChosenWifi, chooseNetwork, joinWifi, printNetworks, type WifiRequest } from "./wifi.ts";

export interface SetUp {
  /** `keep` leaves the board on the network that it has. */
  wifi: WifiRequest | "keep";
  broker: BrokerRequest;
}

/** Null when the person wants no Wi-Fi. */
async function chooseWifi(
  display: Display,
  request: WifiRequest,
  { terminal, print }: Surroundings,
  json: boolean,
): Promise<ChosenWifi | null> {
  if (request.ssid !== undefined) return { ...request, ssid: request.ssid };
  const seen = await display.scan();
  if (!terminal.ask) {
    printNetworks(seen, print, json);
    throw new UserError(
      "no network was chosen, so the display was not set up.\nName one with `agentbeacon provision --ssid NAME`, or do without Wi-Fi: `agentbeacon display`.",
    );
  }
  const ssid = await chooseNetwork(seen, terminal.ask, terminal);
  return ssid === null ? null : { ...request, ssid, seen };
}

/** Puts a display on Wi-Fi, unless it is to keep its network or have none, and then connects it to the broker. */
export async function setUp(display: Display, request: SetUp, surroundings: Surroundings, json = false): Promise<void> {
  const { env, terminal, patience } = surroundings;
  const wifi = request.wifi === "keep" ? "keep" : await chooseWifi(display, request.wifi, surroundings, json);
  if (wifi === null) {
    // Any word of the feed makes the display ask for `agentbeacon display` from then on.
    await display.tellFeed("end");
    terminal.say("The display is ready. It shows your agents while `agentbeacon display` runs.");
    return;
  }

  const enrolment = await planEnrolment(request.broker, env, terminal);
  if (wifi !== "keep") await joinWifi(display, wifi, terminal);
  else if (!(await display.status()).ssid)
    throw new UserError("the board has no Wi-Fi to keep.\nName a network with --ssid.");

  terminal.say(`Connecting to ${describeBroker(enrolment.broker)}…`);
  const name = await enrol(display, enrolment, patience);
  terminal.say(`The display has joined the broker as ${name}, and now shows your agents.`);
}
