import { isIPv6 } from "node:net";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { oneLine, UserError } from "@agentbeacon/contract";
import { z } from "zod";
import { Bridge } from "./bridge.ts";
import { HueFault } from "./faults.ts";
import type { Pairing } from "./files.ts";
import type { Endpoint } from "./verified-agent.ts";

export interface PairOptions {
  endpoint: Endpoint;
  /** The earlier pairing. Its key is kept if this is the same bridge, and the bridge still accepts it. */
  previous?: Pairing;
  waitMs: number;
  countdown(secondsLeft: number): void;
  roots?: readonly string[];
}

const BUTTON_NOT_PRESSED = 101;
const keyAnswerSchema = z.array(
  z.object({
    success: z.object({ username: z.string() }).optional(),
    error: z.object({ type: z.number(), description: z.string() }).optional(),
  }),
);

/** `HOST` or `HOST:PORT`, also as pasted from a browser. */
export function parseBridgeAddress(typed: string): Endpoint {
  const bare = typed.trim().replace(/^https?:\/\//i, "");
  const text = `https://${isIPv6(bare) ? `[${bare}]` : bare}`;
  if (!URL.canParse(text)) throw new UserError(`--bridge: "${typed}" is not HOST or HOST:PORT, such as 192.168.1.20.`);
  const url = new URL(text);
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || 443) };
}

/** With or without colons, also as OpenSSL prints it. */
export function parseFingerprint(typed: string): string {
  const digits = typed
    .toLowerCase()
    .replace(/[\s:]/g, "")
    .replace(/^sha-?256(fingerprint)?=?/, "");
  if (!/^[0-9a-f]{64}$/.test(digits)) throw new UserError("--fingerprint must be a SHA-256: 64 hexadecimal digits.");
  return digits;
}

export async function withBridge<T>(bridge: Bridge, use: (bridge: Bridge) => Promise<T>): Promise<T> {
  try {
    return await use(bridge);
  } finally {
    bridge.close();
  }
}

async function takesKey(bridge: Bridge): Promise<boolean> {
  try {
    await bridge.list("bridge", z.unknown());
    return true;
  } catch (error) {
    if (error instanceof HueFault && error.kind === "key") return false;
    throw error;
  }
}

async function waitForButton(bridge: Bridge, { waitMs, countdown }: PairOptions): Promise<string> {
  const deadline = performance.now() + waitMs;
  // The bridge allows 19 characters for the device's name.
  const devicetype = `agentbeacon#${hostname().slice(0, 19)}`;
  for (;;) {
    const [answer] = await bridge.call("POST", "/api", keyAnswerSchema, { devicetype }).catch((error: unknown) => {
      if (error instanceof HueFault && error.kind === "busy") return [];
      throw error;
    });
    if (answer?.success) return answer.success.username;
    if (answer?.error && answer.error.type !== BUTTON_NOT_PRESSED)
      throw new UserError(`the bridge refused to pair: ${oneLine(answer.error.description)}.`);
    const leftMs = deadline - performance.now();
    if (leftMs <= 0)
      throw new UserError("the link button was not pressed. Run this again, and press the round button on the bridge.");
    countdown(Math.ceil(leftMs / 1000));
    await sleep(Math.min(1000, leftMs));
  }
}

export async function pair(options: PairOptions): Promise<Pairing> {
  const { endpoint, previous, roots } = options;
  const { bridgeid } = await withBridge(new Bridge(endpoint, roots), (bridge) =>
    bridge.call("GET", "/api/config", z.object({ bridgeid: z.string().regex(/^[0-9a-f]{16}$/i) })),
  );
  // From here on, the certificate must name the id that the bridge has given.
  const known = { ...endpoint, id: bridgeid.toLowerCase() };
  // Anyone can claim a bridge's id under a certificate of their own, so the old key is never sent to a newly pinned
  // certificate.
  if (previous?.id === known.id && (!known.fingerprint || known.fingerprint === previous.fingerprint)) {
    const kept = { ...known, key: previous.key };
    if (await withBridge(new Bridge(kept, roots), takesKey)) return kept;
  }
  return { ...known, key: await withBridge(new Bridge(known, roots), (bridge) => waitForButton(bridge, options)) };
}
