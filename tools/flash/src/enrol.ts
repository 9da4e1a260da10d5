import { setTimeout as sleep } from "node:timers/promises";
import { type MintAnswer, UserError, utf8Bytes, type WhoAmI } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { callGateway, requireConnection } from "#client";
import {
  type BrokerAddress,
  completeAddress,
  describeBroker,
  isThisMachine,
  lanAddresses,
  whyUnreachable,
} from "./broker-address.ts";
import { checkBrokerTls } from "./certificates.ts";
import type { Broker, Credentials, Display, Status } from "./display.ts";
import { STRINGS_BYTES } from "./improv.ts";
import type { Patience } from "./patience.ts";
import type { Terminal } from "./terminal.ts";
import { explainWifiFailure } from "./wifi.ts";

export interface BrokerRequest {
  address?: BrokerAddress;
  authority?: Buffer;
  /** The name for the display's viewer token. */
  name?: string;
}

/** The broker that a display is to connect to, and its login there. */
export interface Enrolment {
  broker: Broker;
  /** Call this as late as possible: a new token of the same name revokes the one that the display has now. */
  credentials(boardId: string): Promise<Credentials>;
}

/** The room for host, user name and token in one frame, after five length bytes, the port and the security word. */
const BROKER_TEXT_BYTES = STRINGS_BYTES - 5 - "65535".length - "mqtts-ca".length;

function checkFits({ host }: Broker, { name, token }: Credentials): Credentials {
  const limits = [
    ["host", host, 127],
    ["user name", name, 96],
    ["password", token, 128],
    ["host, user name and password together", host + name + token, BROKER_TEXT_BYTES],
  ] as const;
  for (const [what, text, limit] of limits) {
    if (utf8Bytes(text) > limit)
      throw new UserError(`a board takes at most ${limit} bytes for the broker's ${what}.\nUse a shorter one.`);
  }
  return { name, token };
}

function warnIfUnreachable({ host }: Broker, overHttps: boolean, terminal: Terminal): void {
  const reason = whyUnreachable(host, overHttps);
  if (!reason) return;
  const example = (isThisMachine(host) && lanAddresses()[0]) || "192.168.1.20";
  terminal.say(
    `Warning: a board will probably not reach ${host}: ${reason}.\nGive the broker's address on the board's Wi-Fi, as in --mqtt ${example}.`,
  );
}

/** A display cannot reach the gateway as `localhost`. For a gateway on this machine, offer its LAN addresses. */
async function gatewayHost({ hostname }: URL, { ask }: Terminal): Promise<string> {
  const addresses = isThisMachine(completeAddress({ host: hostname }).host) ? lanAddresses() : [];
  if (!ask || addresses.length === 0) return hostname;
  return ask.choose("The gateway is on this machine. At which address can the display reach it?", [
    ...addresses.map((address) => ({ name: address, value: address })),
    { name: `${hostname} (only the simulator can)`, value: hostname },
  ]);
}

/** Chooses and checks the broker before anything on the display is changed, so that a mistake leaves it as it was. */
export async function planEnrolment(request: BrokerRequest, env: Environment, terminal: Terminal): Promise<Enrolment> {
  const { address, authority } = request;
  const checkBroker = async (broker: Broker, overHttps = false): Promise<Broker> => {
    if (authority && !broker.tls)
      throw new UserError(
        `--ca needs TLS, and ${describeBroker(broker)} has none.\nName the broker as --mqtt mqtts://HOST.`,
      );
    warnIfUnreachable(broker, overHttps, terminal);
    if (broker.tls) await checkBrokerTls(broker);
    return { ...broker, authority };
  };

  if (address?.credentials) {
    const broker = await checkBroker(completeAddress(address));
    const credentials = checkFits(broker, address.credentials);
    return { broker, credentials: async () => credentials };
  }

  const connection = requireConnection(env);
  const machine = await callGateway<WhoAmI>(connection, "/api/v1/whoami");
  if (machine.kind !== "machine") {
    throw new UserError(
      `"${machine.name}" is a viewer token, which cannot make one for a display.\nRun \`agentbeacon connect\` with a machine's token.`,
    );
  }
  const url = new URL(connection.url);
  const chosen = address ?? { host: await gatewayHost(url, terminal) };
  const broker = await checkBroker(completeAddress(chosen, machine.mqtt), !address && url.protocol === "https:");
  return {
    broker,
    async credentials(boardId) {
      const body = { name: request.name ?? `display-${boardId}` };
      return checkFits(broker, await callGateway<MintAnswer>(connection, "/api/v1/tokens", { body }));
    },
  };
}

function explainLinkFailure(broker: Broker, status: Status): UserError {
  if (status.wifi !== "joined") return explainWifiFailure(status.ssid, status.wifi);
  const where = describeBroker(broker);
  const again = "`agentbeacon provision --keep-wifi --mqtt ADDRESS`";
  switch (status.link) {
    case "refused":
      return new UserError(
        `the broker at ${where} refused the board's token.\nCheck that it is this gateway's broker. Another takes its own login, as in --mqtt mqtt://name:password@host.`,
      );
    case "tls":
      return new UserError(
        `the board could not set up TLS with ${where}.\nUse the name that is on the broker's certificate, and give a private authority with --ca FILE. A board takes only ECDSA and RSA keys, not Ed25519.`,
      );
    case "unresolved":
      return new UserError(
        `the board is on Wi-Fi, but cannot look up ${broker.host}.\nGive the gateway's IP address with ${again}.`,
      );
    default:
      return new UserError(
        `the board is on Wi-Fi, but cannot reach the broker at ${where}.\n` +
          `Check that a firewall lets port ${broker.port} in, and that this is no guest network. Give another address with ${again}.`,
      );
  }
}

/** Returns only once the display says that it has joined the broker. */
export async function enrol(
  display: Display,
  { broker, credentials }: Enrolment,
  patience: Patience,
): Promise<Credentials["name"]> {
  const login = await credentials((await display.status()).id);
  await display.setBroker(broker, login);
  const deadline = performance.now() + patience.broker;
  for (;;) {
    const status = await display.status();
    if (status.link === "connected") return login.name;
    // Just after joining Wi-Fi, a lookup or a connection often fails once, so keep waiting. A refused token or a TLS
    // failure would only be repeated.
    const final = status.link === "refused" || status.link === "tls";
    if (final || performance.now() >= deadline) throw explainLinkFailure(broker, status);
    await sleep(patience.poll);
  }
}
