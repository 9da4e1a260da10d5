import { UserError } from "@agentbeacon/contract";
import type { IClientOptions } from "mqtt";
import { fullName, type SettingsReader, wrongSetting } from "../../../settings-reader.ts";

export interface BrokerAddress {
  /** The URL without its credentials: safe to show. */
  label: string;
  /** What the names of its settings begin with. */
  prefix: string;
  options: IClientOptions;
}

const PORTS = { mqtt: 1883, mqtts: 8883, ws: 80, wss: 443 } as const;

/** What may follow a broker's prefix in a setting's name. */
export const ADDRESS_SETTINGS = ["USERNAME", "PASSWORD", "CA", "CERT", "KEY"] as const;

function readPem(read: SettingsReader, name: string): string | undefined {
  const file = read.file(name);
  if (file && !file.content.includes("-----BEGIN ")) throw wrongSetting(name, `${file.path} is not a PEM file.`);
  return file?.content;
}

/**
 * A broker's URL, with the login and certificates from the settings whose names begin with `name`. Errors call the URL
 * by `origin`, the setting or flag that gave it, and never repeat it: it may hold a password.
 */
export function readBrokerAddress(text: string, origin: string, read: SettingsReader, name: string): BrokerAddress {
  const prefix = fullName(name);
  const malformed = new UserError(
    `${origin} must be a URL such as mqtt://user:password@host:1883, with mqtt, mqtts, ws or wss. ` +
      `Give a password that holds any of / ? # % in ${prefix}_PASSWORD instead.`,
  );
  if (!URL.canParse(text)) throw malformed;
  const url = new URL(text);
  const protocol = url.protocol.slice(0, -1) as keyof typeof PORTS;
  const path = url.pathname + url.search;
  if (!Object.hasOwn(PORTS, protocol) || !url.hostname || url.hash || path.includes("@")) throw malformed;
  const decode = (part: string): string | undefined => {
    try {
      return decodeURIComponent(part) || undefined;
    } catch {
      throw malformed;
    }
  };

  const username = read.text(`${name}_USERNAME`) ?? decode(url.username);
  const password = read.text(`${name}_PASSWORD`) ?? decode(url.password);
  if (password && !username) throw new UserError(`${origin} has a password and no user. Set ${prefix}_USERNAME.`);
  const [ca, cert, key] = ["CA", "CERT", "KEY"].map((suffix) => readPem(read, `${name}_${suffix}`));
  if ((ca || cert) && protocol !== "mqtts" && protocol !== "wss")
    throw new UserError(
      `${prefix}_${ca ? "CA" : "CERT"} is set, but ${origin} does not use TLS. Use mqtts:// or wss://.`,
    );
  if (!cert !== !key) throw new UserError(`${prefix}_CERT and ${prefix}_KEY go together. Set both, or neither.`);

  const overWebSocket = protocol === "ws" || protocol === "wss";
  return {
    label: `${protocol}://${url.host}`,
    prefix,
    options: {
      protocol,
      // A WebSocket's host goes back into a URL, so an IPv6 address keeps its brackets there.
      hostname: overWebSocket ? url.hostname : url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port || PORTS[protocol]),
      ...(overWebSocket && { path }),
      username,
      password,
      ca,
      cert,
      key,
    },
  };
}
