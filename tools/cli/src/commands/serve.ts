import { relative } from "node:path";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { type Serving, serveUntilStopped } from "#gateway";

function nextSteps({ connected, hasWebhook }: Serving): string {
  const steps = [
    ...(hasWebhook ? [] : [["agentbeacon phone", "get alerts on your phone"]]),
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
  ].join("\n");
}

function run({ init = false, json }: { init?: boolean; json?: boolean }): Promise<void> {
  return serveUntilStopped(readEnvironment(), {
    init,
    onServing(serving) {
      const { http, mqtt, home } = serving;
      const listening = `AgentBeacon is serving.\n  HTTP  ${http}\n  MQTT  ${mqtt}\n  data  ${home}`;
      if (json) console.log(JSON.stringify({ http, mqtt, home }));
      else console.log(init ? `${listening}\n${nextSteps(serving)}` : listening);
    },
  });
}

export default function serve(command: Command): void {
  command
    .option("--init", "if there is no token, make one for this machine and connect it")
    .option("--json", "print where it listens as JSON")
    .action(run);
}
