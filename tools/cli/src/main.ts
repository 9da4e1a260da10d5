import { codeOf, UserError } from "@agentbeacon/contract";
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };

/** Each is a file in commands/ whose default export adds its options and its action. */
const COMMANDS: Readonly<Record<string, string>> = {
  serve: "run the gateway",
  service: "keep the gateway running across logins and reboots",
  phone: "get alerts on your phone, on the gateway's machine",
  token: "add, list and revoke tokens, on the gateway's machine",
  backup: "copy the gateway's database, also while it serves",
  restore: "put a backup in place of the gateway's database",
  health: "check the gateway on this machine, with no token",
  connect: "connect this machine's agents to a gateway",
  disconnect: "undo connect",
  doctor: "check each link from the agents to the phone",
  status: "print the board",
  watch: "show the board live in the terminal",
  jump: "bring the most urgent session's pane to the front",
  open: "log a browser in to the dashboard",
  history: "print what happened",
  ack: "acknowledge a session",
  mute: "keep a session, a project or everything from alerting for a while",
  unmute: "end a mute",
  report: "report a status from a script",
  resolve: "resolve a wait by its handle",
  run: "supervise a command: no success without a verdict",
  acp: "watch an agent that speaks the Agent Client Protocol",
  mcp: "serve the status tool over stdio",
  hook: "take one hook event from an agent, on standard input",
  hue: "pair and choose Philips Hue lights",
  flash: "write the firmware to a desk display",
  provision: "give a desk display its Wi-Fi and its token",
  display: "feed a desk display over USB, with no Wi-Fi",
};

const program = new Command("agentbeacon")
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError("Add --help for the usage.");

const [first, second] = process.argv.slice(2);
const chosen = first === "help" ? second : first;

/** These commands write another program's output, a protocol or a database, and handle write errors themselves. */
const OWN_THEIR_OUTPUT = ["run", "acp", "mcp", "backup"];

if (!OWN_THEIR_OUTPUT.includes(chosen ?? "")) {
  let said = false;
  // `console.log` ignores write errors, such as a full disk, so report them here.
  // EPIPE is not a failure: a reader such as `head` has closed the pipe because it has read enough.
  process.stdout.on("error", (error) => {
    if (said || codeOf(error) === "EPIPE") return;
    said = true;
    console.error(`agentbeacon: the output could not be written (${error.message}).`);
    process.exitCode = 1;
  });
}

try {
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (name !== chosen) continue;
    const loaded: { default: (command: Command) => void } = await import(`./commands/${name}.ts`);
    loaded.default(command);
  }
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`agentbeacon: ${error.message}`);
  process.exitCode = 1;
}
