// Which certificates the firmware's TLS can use. It speaks TLS 1.2, with RSA and ECDSA keys.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { type ConnectionOptions, connect } from "node:tls";
import { messageOf, UserError } from "@agentbeacon/contract";
import { describeBroker } from "./broker-address.ts";
import type { Broker } from "./display.ts";

const AUTHORITY_BYTES = 2048;
const HANDSHAKE_MS = 3000;
const KEY_NAMES: Record<string, string> = { ed25519: "Ed25519", ed448: "Ed448", "rsa-pss": "RSA-PSS" };
const KEY_ADVICE = "with an ECDSA (P-256) or RSA key";

const AS_A_BOARD: ConnectionOptions = {
  maxVersion: "TLSv1.2",
  sigalgs: ["ECDSA", "RSA"].flatMap((key) => [256, 384, 512].map((bits) => `${key}+SHA${bits}`)).join(":"),
};

/** The name of the certificate's kind of key, if a board cannot use it. */
function unusableKey({ publicKey }: X509Certificate): string | undefined {
  const type = publicKey.asymmetricKeyType ?? "of an unknown kind";
  return type === "rsa" || type === "ec" ? undefined : (KEY_NAMES[type] ?? type);
}

export function readAuthority(path: string): Buffer {
  let certificate: X509Certificate;
  try {
    certificate = new X509Certificate(readFileSync(path));
  } catch (error) {
    throw new UserError(
      `--ca: cannot read a certificate from ${path} (${messageOf(error)}).\nName the authority's certificate, in PEM or DER.`,
    );
  }
  const key = unusableKey(certificate);
  if (key) {
    throw new UserError(
      `--ca: the certificate's key is ${key}, which a board cannot use.\nMake the authority, and the broker's certificate, ${KEY_ADVICE}.`,
    );
  }
  const der = certificate.raw;
  if (der.length <= AUTHORITY_BYTES) return der;
  throw new UserError(
    `--ca: the certificate takes ${der.length} bytes, and a board holds ${AUTHORITY_BYTES}.\nUse an authority with a smaller key.`,
  );
}

interface Handshake {
  protocol: string | null;
  chain: X509Certificate[];
}

/** Looks at what the broker offers, and sends it nothing, so the broker need not be trusted. Null if that fails. */
async function shakeHands({ host, port }: Broker, options: ConnectionOptions): Promise<Handshake | null> {
  const socket = connect({ host, port, servername: isIP(host) ? "" : host, rejectUnauthorized: false, ...options });
  const ready = once(socket, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
  const [{ status }] = await Promise.allSettled([ready]);
  try {
    if (status === "rejected") return null;
    // A root is its own issuer.
    const chain = new Set([socket.getPeerCertificate(true)]);
    for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
    return { protocol: socket.getProtocol(), chain: [...chain].map(({ raw }) => new X509Certificate(raw)) };
  } finally {
    socket.destroy();
  }
}

/**
 * Refuses a broker with which no board can set up TLS. The board itself could say only that the handshake failed. A
 * broker that this machine cannot reach passes, since the board may reach it.
 */
export async function checkBrokerTls(broker: Broker): Promise<void> {
  const [asBoard, asComputer] = await Promise.all([shakeHands(broker, AS_A_BOARD), shakeHands(broker, {})]);
  const key = (asBoard ?? asComputer)?.chain.map(unusableKey).find(Boolean);
  if (key) {
    throw new UserError(
      `the broker at ${describeBroker(broker)} has a certificate whose key is ${key}, which a board cannot use.\nMake its certificate, and any authority above it, ${KEY_ADVICE}.`,
    );
  }
  if (!asBoard && asComputer?.protocol === "TLSv1.3" && !(await shakeHands(broker, { maxVersion: "TLSv1.2" }))) {
    throw new UserError(
      `the broker at ${describeBroker(broker)} takes only TLS 1.3, and a board speaks TLS 1.2.\nAllow TLS 1.2 there.`,
    );
  }
}
