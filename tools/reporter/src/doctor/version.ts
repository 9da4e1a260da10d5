import { codeOf, type PackageOffer } from "@agentbeacon/contract";
import { buildOf, type Connection, callGateway, installLine, versionOf } from "#client";
import type { Check } from "./check.ts";

const UPGRADE_GATEWAY = "Upgrade the gateway, and restart it.";

/** Undefined if it offers none, as a gateway of the first release does not. */
async function offerOf(connection: Connection): Promise<PackageOffer | undefined> {
  const offer = await callGateway<PackageOffer | null>(connection, "/api/v1/package").catch((error: unknown) => {
    if (codeOf(error) !== "not_found") throw error;
  });
  // The hash becomes part of a line that the person runs, and of a file's name.
  return offer && /^[0-9a-f]{64}$/.test(offer.sha256) ? offer : undefined;
}

/**
 * Compares the package in `folder` with the gateway's, which says that it runs the version `running`. Any two versions
 * work together, so a difference is only a warning.
 */
export async function checkVersion(connection: Connection, running: string, folder: string): Promise<Check> {
  const name = "version";
  const warn = (detail: string, remedy: string): Check => ({ name, state: "warning", detail, remedy });
  const [version, build, offer] = [versionOf(folder), buildOf(folder), await offerOf(connection)];
  if (!offer) return warn(`This machine has ${version}, and the gateway ${running}.`, UPGRADE_GATEWAY);
  if (offer.version !== running) {
    return warn(`The gateway has been given ${offer.version}, but still runs ${running}.`, "Restart it.");
  }
  if (offer.build === build) return { name, state: "ok", detail: `${version}, build ${build}, as on the gateway.` };

  const isAhead = version.localeCompare(running, "en", { numeric: true }) > 0;
  const advice = isAhead ? `${UPGRADE_GATEWAY} Or go back to its version here:` : "To install the gateway's here, run:";
  return warn(
    `This machine has ${version}, build ${build}, and the gateway ${running}, build ${offer.build}.`,
    `${advice}\n${installLine(connection.url, offer.sha256)}`,
  );
}
