import { createInterface } from "node:readline";
import { AGENTS, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import { type Command, Option } from "commander";
import {
  ANSWER_MODES,
  type AnswerMode,
  type Connection,
  findConnection,
  gatewayUrl,
  identify,
  parseHeaders,
  readSavedConnection,
  requireConnection,
  saveConnection,
} from "#client";
import {
  type AgentResult,
  askVersions,
  backupFolder,
  connectAgent,
  describeFaults,
  describeResult,
  forgetAnsweringFaults,
  installedAgents,
  installLauncher,
  namedAgents,
  reviveCouriers,
  thisUser,
  titleOf,
  wayVariables,
} from "#reporter";

interface Options {
  token?: string;
  agent?: string[];
  header?: string[];
  answers?: AnswerMode;
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** What is left out comes from the saved connection, whose secrets are never sent to another address. */
function connectionFor(address: string | undefined, options: Options): Connection {
  const url = address === undefined ? requireConnection().url : gatewayUrl(address);
  const current = findConnection();
  const saved = current?.url === url ? current : undefined;
  const token = options.token?.trim() ?? saved?.token;
  if (!token) throw new UserError("--token is missing.\nRun `agentbeacon token add NAME` on the gateway to get one.");
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw new UserError("the token holds a space or a character that no token has. Copy it again, without quotes.");
  }
  return { url, token, headers: options.header ? parseHeaders(options.header) : (saved?.headers ?? {}) };
}

/** Leave to answer is given to one gateway. Another does not inherit it. */
function answerModeFor({ url }: Connection, home: string, given: AnswerMode | undefined): AnswerMode {
  const saved = readSavedConnection(home);
  return given ?? (saved?.url === url ? saved.answers : undefined) ?? "off";
}

/** This machine alone decides, so allowing less needs neither the gateway nor a confirmation. */
function withdrawAnswers(home: string, answers: AnswerMode | undefined): void {
  const saved = readSavedConnection(home);
  if (!answers || !saved?.answers || ANSWER_MODES.indexOf(answers) >= ANSWER_MODES.indexOf(saved.answers)) return;
  saveConnection(home, { ...saved, answers });
  console.error(`Saved --answers ${answers}, which holds from now on.`);
}

const ANSWERS_MEAN: Readonly<Record<AnswerMode, string>> = {
  off: "Answering is off: nothing here can be answered from another device.",
  dialogs: "Answering is on: a device with the right to answer can allow what agents here ask to do.",
  all: "Answering is on: a device with the right to answer can allow what agents here ask to do, and give them prompts.",
};

async function confirm(): Promise<void> {
  process.stderr.write("Go ahead? [y/N] ");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value: answer = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write("\n");
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError("nothing was changed. Add --yes to connect unasked.");
}

function nextSteps(results: AgentResult[], connection: Connection): string[] {
  const { AGENTBEACON_URL: url, AGENTBEACON_TOKEN: token } = readEnvironment();
  const overridden = (url && gatewayUrl(url) !== connection.url) || (token && token !== connection.token);
  return [
    ...(overridden ? ["Unset AGENTBEACON_URL and AGENTBEACON_TOKEN, which override this connection."] : []),
    ...results.flatMap((result) =>
      result.obstacles.map(({ detail, remedy }) => `${titleOf(result)}: ${detail}\n    ${remedy}`),
    ),
    ...(results.length > 0 ? ["Restart any agent that is running."] : []),
    "Run `agentbeacon doctor`, which sends a test alert.",
  ];
}

async function run(address: string | undefined, options: Options): Promise<void> {
  if (options.json && !options.yes && !options.dryRun) throw new UserError("--json needs --yes or --dry-run.");
  const say = (text: string): void => void (options.json || console.log(text));
  const named = namedAgents(options.agent);
  const connection = connectionFor(address, options);
  const account = thisUser();
  const answers = answerModeFor(connection, account.paths.home, options.answers);
  const user = { ...account, answers };
  if (!options.dryRun) withdrawAnswers(account.paths.home, options.answers);
  const { name, rights } = await identify(connection);
  say(`The gateway at ${connection.url} knows this machine as ${name}.\n`);

  if (options.answers || answers !== "off") say(`${ANSWERS_MEAN[answers]}\n`);
  if (answers !== "off" && !rights) say("But the gateway is too old to pass on answers. Upgrade it.\n");

  const found = await askVersions(user, named.length > 0 ? named : installedAgents(user));
  let results = found.map((agent) => connectAgent(user, agent, { dryRun: true }));
  for (const result of results) say(`${describeResult(result, user.userHome)}\n`);
  if (found.length === 0) say(`No agent was found. To set one up anyway, add --agent with: ${AGENTS.join(", ")}.\n`);
  const writes = results.some(({ files }) => files.some(({ action }) => action !== "keep"));

  if (options.dryRun) {
    say("Nothing was changed.");
  } else {
    if (writes && !options.yes) await confirm();
    const way = wayVariables(user.env);
    saveConnection(user.paths.home, {
      ...connection,
      ...(answers !== "off" && { answers }),
      ...(Object.keys(way).length > 0 && { way }),
    });
    forgetAnsweringFaults(user.paths.home);
    if (found.length > 0) installLauncher(user);
    // Planned afresh: an agent may have written its settings while the question stood.
    results = found.map((agent) => connectAgent(user, agent));
    reviveCouriers(user.paths);
    const edited = results.some(({ files }) => files.some(({ action }) => action === "edit"));
    say(`Connected.${edited ? ` The files as they were are in ${backupFolder(user.paths.home)}.` : ""}`);
    say(["Next:", ...nextSteps(results, connection)].join("\n  - "));
  }
  if (options.json)
    console.log(JSON.stringify({ url: connection.url, machine: name, answers, agents: results }, null, 2));
  const faults = describeFaults(results, "connect");
  if (faults) throw new UserError(faults);
}

export default function connect(command: Command): void {
  command
    .argument("[url]", "the gateway, such as http://pi.local:8787 (default: the saved one)")
    .option("--token <token>", "this machine's token, from `agentbeacon token add`")
    .option("--agent <agent>", `only this agent, and may be repeated: ${AGENTS.join(", ")}`, collect)
    .option("--header <header>", "'Name: value' to send with every request, and may be repeated", collect)
    .addOption(
      new Option("--answers <what>", "what may be answered from another device (default: as before, or off)").choices(
        ANSWER_MODES,
      ),
    )
    .option("-y, --yes", "do not ask first")
    .option("--dry-run", "show what would change, and change nothing")
    .option("--json", "print the result as JSON")
    .action(run);
}
