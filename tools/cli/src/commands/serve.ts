import { relative } from "node:path";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import {
  addressForSelf,
  createLog,
  httpAddress,
  mqttAddress,
  readSettings,
  type Settings,
  startGateway,
} from "#gateway";
import { ensureFirstToken } from "../first-token.ts";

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

function nextSteps({ home }: Settings, connected: boolean, hasWebhook: boolean): string {
  const steps = [
    ...(connected
      ? [
          ["agentbeacon report needs_attention Hello --agent me", "try it"],
          ["agentbeacon status", "see the board; `open` shows it in a browser"],
          ["agentbeacon connect", "connect the agents on this machine"],
        ]
      : []),
    ["agentbeacon token add NAME", "connect another machine"],
  ];
  const width = Math.max(...steps.map(([line = ""]) => line.length));
  const fromClone = process.env.npm_lifecycle_event === "start";
  return [
    "\nNext, in another terminal:",
    ...steps.map(([line = "", why]) => `  ${line.padEnd(width)}  # ${why}`),
    ...(fromClone
      ? [`\nHere \`agentbeacon\` is ./${relative(".", process.argv[1] ?? "")}; \`npm link\` puts it on your PATH.`]
      : []),
    ...(hasWebhook ? [] : [`\nFor alerts on your phone, set AGENTBEACON_WEBHOOK_URL in ${home}/.env.`]),
  ].join("\n");
}

async function run({ init, json }: { init?: boolean; json?: boolean }): Promise<void> {
  const settings = readSettings(readEnvironment());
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
  const connected = connectThisMachine?.(addressForSelf(settings, httpPort)) ?? false;
  const [http, mqtt] = [httpAddress(settings, httpPort), mqttAddress(settings, mqttPort)];
  const listening = `AgentBeacon is serving.\n  HTTP  ${http}\n  MQTT  ${mqtt}\n  data  ${settings.home}`;
  if (json) console.log(JSON.stringify({ http, mqtt, home: settings.home }));
  else console.log(init ? `${listening}\n${nextSteps(settings, connected, hasWebhook)}` : listening);

  log.info({ signal: await Promise.race([signalled, lost]) }, "stopping");
  await stop();
  // At a natural end, libsql would close the database, and so write into the files that took its place.
  if (isLost()) process.exit(1);
}

export default function serve(command: Command): void {
  command
    .option("--init", "if there is no token, make one for this machine and connect it")
    .option("--json", "print where it listens as JSON")
    .action(run);
}
