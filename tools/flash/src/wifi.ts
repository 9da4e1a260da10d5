import { oneLine, UserError, utf8Bytes } from "@agentbeacon/contract";
import { type Environment, readEnvironment } from "@agentbeacon/contract/home";
import type { Display, Network } from "./display.ts";
import type { Questions, Terminal } from "./terminal.ts";

const SSID_BYTES = 32;
const PASSWORD_BYTES = 64;

export interface WifiRequest {
  ssid?: string;
  password?: string;
}

export interface ChosenWifi extends WifiRequest {
  ssid: string;
  /** The result of a scan, if there has been one. */
  seen?: Network[];
}

/** Strips only final line breaks. Spaces at either end belong to a password, and an empty one means an open network. */
export function passwordFrom(env: Environment): string | undefined {
  return env.AGENTBEACON_WIFI_PASSWORD?.replace(/[\r\n]+$/, "") ?? readEnvironment(env).AGENTBEACON_WIFI_PASSWORD;
}

export function checkWifi({ ssid, password }: WifiRequest): void {
  if (ssid !== undefined && (ssid === "" || utf8Bytes(ssid) > SSID_BYTES)) {
    throw new UserError(
      `a network's name takes 1 to ${SSID_BYTES} bytes, and this one has ${utf8Bytes(ssid)}.\nSee the names with \`agentbeacon provision --scan\`.`,
    );
  }
  if (password !== undefined && utf8Bytes(password) > PASSWORD_BYTES) {
    throw new UserError(
      `a Wi-Fi password takes at most ${PASSWORD_BYTES} bytes, and this one has more.\nCheck what you pasted.`,
    );
  }
}

function describeNetwork({ name, signalDbm, secured }: Network): string {
  return `${String(signalDbm).padStart(4)} dBm  ${secured ? "password" : "open    "}  ${oneLine(name)}`;
}

const BAND_ADVICE = "The board has only 2.4 GHz Wi-Fi: check that the router offers it, or move closer.";

export function printNetworks(networks: Network[], print: (line: string) => void, json = false): void {
  if (json) print(JSON.stringify(networks));
  else if (networks.length > 0) print(networks.map(describeNetwork).join("\n"));
  else throw noNetworks();
}

function noNetworks(): UserError {
  return new UserError(`the board sees no network.\n${BAND_ADVICE} Name a hidden one with --ssid.`);
}

/** Null when the person wants no Wi-Fi. */
export function chooseNetwork(networks: Network[], ask: Questions, terminal: Terminal): Promise<string | null> {
  if (networks.length === 0) terminal.say(`Warning: ${noNetworks().message}`);
  return ask.choose<string | null>("Which network should the display join?", [
    ...networks.map((network) => ({ name: describeNetwork(network), value: network.name })),
    { name: "None: feed it over USB, with `agentbeacon display`", value: null },
  ]);
}

async function askPassword(ssid: string, networks: Network[], { ask }: Terminal): Promise<string> {
  if (networks.some(({ name, secured }) => name === ssid && !secured)) return "";
  if (!ask) {
    throw new UserError(
      `"${oneLine(ssid)}" needs a password, and there is no terminal to ask on.\nPut it in AGENTBEACON_WIFI_PASSWORD.`,
    );
  }
  const password = await ask.secret(`Password for "${oneLine(ssid)}":`);
  checkWifi({ password });
  return password;
}

/** Makes look-alike names equal: phones name hotspots with curly quotes, and an accent can be encoded in two ways. */
function plainSpelling(ssid: string): string {
  return ssid.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').trim();
}

export function explainWifiFailure(ssid: string, cause: string, networks: Network[] = []): UserError {
  const name = `"${oneLine(ssid)}"`;
  if (cause === "wrong-password")
    return new UserError(`${name} refused the Wi-Fi password.\nCheck it, and run \`agentbeacon provision\` again.`);
  if (cause === "not-found") {
    const seen = networks.map((network) => `"${oneLine(network.name)}"`).join(", ");
    return new UserError(`the board does not see ${name}.${seen && ` It sees ${seen}.`}\n${BAND_ADVICE}`);
  }
  return new UserError(
    `the board could not join ${name}.\nCheck the password, move it closer, and check that the network takes new devices with a password alone. If it does not, use \`agentbeacon display\` over USB.`,
  );
}

/** Returns once the board is on the network and has stored it. */
export async function joinWifi(display: Display, request: ChosenWifi, terminal: Terminal): Promise<void> {
  let { seen } = request;
  const networks = async (): Promise<Network[]> => (seen ??= await display.scan());

  const { ssid } = request;
  const password = request.password ?? (await askPassword(ssid, await networks(), terminal));
  terminal.say(`Joining "${oneLine(ssid)}"…`);
  let outcome = await display.join(ssid, password);
  if (outcome === "not-found") {
    const lookalike = (await networks()).find(
      ({ name }) => name !== ssid && plainSpelling(name) === plainSpelling(ssid),
    );
    if (!lookalike) throw explainWifiFailure(ssid, outcome, await networks());
    outcome = await display.join(lookalike.name, password);
  }
  if (outcome !== "joined") throw explainWifiFailure(ssid, outcome);
}
