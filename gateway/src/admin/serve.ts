import { setFlagsFromString } from "node:v8";
import type { Environment } from "@agentbeacon/contract/home";
import { addressForSelf, httpAddress, mqttAddress } from "../addresses.ts";
import { startGateway } from "../gateway.ts";
import { createLog } from "../log.ts";
import { readSettings, type Settings } from "../settings.ts";
import { ensureFirstToken } from "./first-token.ts";

export interface Serving {
  http: string;
  mqtt: string;
  home: string;
  /** With `init`: the commands on this machine now reach this gateway. */
  connected: boolean;
  hasWebhook: boolean;
}

interface ServeOptions {
  /** If there is no token, make one for this machine and connect it. */
  init: boolean;
  onServing(serving: Serving): void;
}

/** Shorter than this, a token can be guessed. */
const SHORT_SECRET = 16;

function warningsOf({ unknown, tokens }: Settings): string[] {
  return [
    ...unknown.map((name) => `${name} is not a setting, and does nothing. Check its spelling.`),
    ...tokens
      .filter(({ secret }) => secret.length < SHORT_SECRET)
      .map(({ name }) => `AGENTBEACON_TOKENS: the secret of ${name} is short. Make one with: openssl rand -hex 24`),
  ];
}

/** Makes this process the gateway, until SIGTERM, SIGINT or the loss of its database's files. */
export async function serveUntilStopped(env: Environment, { init, onServing }: ServeOptions): Promise<void> {
  // Otherwise V8 lets garbage grow to several times the live heap, and keeps it for minutes after a burst of reports.
  setFlagsFromString("--optimize-for-size");
  const settings = readSettings(env);
  const log = createLog({ level: settings.logLevel, secrets: settings.secrets });
  for (const warning of warningsOf(settings)) log.warn(warning);
  // Node's own report of a crash would not be scrubbed of secrets.
  process.on("uncaughtException", (err) => {
    log.fatal({ err }, "the gateway met a bug, and stops");
    process.exit(1);
  });
  const signalled = new Promise<string>((resolve) => {
    process.once("SIGTERM", resolve).once("SIGINT", resolve);
  });

  let connectThisMachine: ((url: string) => boolean) | undefined;
  const { httpPort, mqttPort, hasWebhook, lost, isLost, stop } = await startGateway({
    settings,
    log,
    prepare(database) {
      if (init) connectThisMachine = ensureFirstToken(database, settings);
    },
  });
  onServing({
    connected: connectThisMachine?.(addressForSelf(settings, httpPort)) ?? false,
    http: httpAddress(settings, httpPort),
    mqtt: mqttAddress(settings, mqttPort),
    home: settings.home,
    hasWebhook,
  });

  log.info({ signal: await Promise.race([signalled, lost]) }, "stopping");
  await stop();
  // If the database's files were replaced, exit at once. At a normal exit libsql would close the database, and so
  // write into the files that took their place.
  if (isLost()) process.exit(1);
}
