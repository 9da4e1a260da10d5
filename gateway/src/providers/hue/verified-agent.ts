import { Agent } from "node:https";
import type { Duplex } from "node:stream";
import { connect, type TLSSocket } from "node:tls";
import { HueFault } from "./faults.ts";
import { HUE_ROOTS } from "./roots.ts";

export interface Endpoint {
  host: string;
  port: number;
  /** The bridge id that the certificate must name. Unknown before pairing. */
  id?: string;
  /** Trust this one certificate, whoever signed it. 64 hex digits, in lower case. */
  fingerprint?: string;
}

export const TIMEOUT_MS = 5000;

export function addressOf({ host, port }: Endpoint): string {
  return (host.includes(":") ? `[${host}]` : host) + (port === 443 ? "" : `:${port}`);
}

function certificateFault(socket: TLSSocket, endpoint: Endpoint): HueFault | null {
  const { subject, fingerprint256 = "" } = socket.getPeerCertificate();
  const fingerprint = fingerprint256.replaceAll(":", "").toLowerCase();
  const name = String(subject?.CN).toLowerCase();
  const pair = `agentbeacon hue pair --bridge ${addressOf(endpoint)}`;
  const fault = (why: string, remedy: string): HueFault =>
    new HueFault("certificate", `The certificate of the Hue bridge at ${addressOf(endpoint)} ${why}.`, remedy);
  const pin = `If you are sure that this is your bridge, run \`${pair} --fingerprint ${fingerprint}\`.`;

  if (endpoint.fingerprint) return fingerprint === endpoint.fingerprint ? null : fault("is not the pinned one", pin);
  const reason = String(socket.authorizationError);
  if (/EXPIRED|NOT_YET/.test(reason)) return fault(`is not valid now (${reason})`, "Check this machine's clock.");
  if (!socket.authorized) return fault(`is not signed by Hue (${reason})`, pin);
  if (endpoint.id && name !== endpoint.id)
    return fault(`is that of bridge ${name}, not ${endpoint.id}`, "Run `agentbeacon hue pair` to find yours again.");
  return null;
}

/** Hands a connection to HTTP only after its certificate has passed, so that the key never reaches a stranger. */
export class VerifiedAgent extends Agent {
  readonly #endpoint: Endpoint;
  readonly #roots: readonly string[];
  readonly #sockets = new Set<TLSSocket>();

  constructor(endpoint: Endpoint, roots: readonly string[] = HUE_ROOTS) {
    super({ keepAlive: true, keepAliveMsecs: 30_000 });
    this.#endpoint = endpoint;
    this.#roots = roots;
  }

  override createConnection(_options: unknown, ready?: (error: Error | null, socket: Duplex) => void): undefined {
    const { host, port } = this.#endpoint;
    // Node would check the certificate against the address, but it names the bridge's id. `certificateFault` checks it
    // instead.
    const trust = { ca: [...this.#roots], rejectUnauthorized: false, checkServerIdentity: () => undefined };
    const socket = connect({ host, port, ...trust });
    const timeout = setTimeout(() => socket.destroy(new Error("it did not answer")), TIMEOUT_MS);
    const failed = (error: Error): void => ready?.(error, socket);
    this.#sockets.add(socket);
    socket.once("error", failed);
    socket.once("close", () => {
      clearTimeout(timeout);
      this.#sockets.delete(socket);
    });
    socket.once("secureConnect", () => {
      clearTimeout(timeout);
      const fault = certificateFault(socket, this.#endpoint);
      if (fault) return void socket.destroy(fault);
      // The event stream can be silent for days, so only the kernel's probes notice a bridge that is gone.
      socket.off("error", failed).setNoDelay(true).setKeepAlive(true, 30_000);
      ready?.(null, socket);
    });
  }

  override destroy(): void {
    for (const socket of this.#sockets) socket.destroy(new Error("the connection was closed"));
    super.destroy();
  }
}
