import { parseInput, type ResolveAnswer, resolutionSchema, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { callGateway, findConnection, gatewayUrl, type Target } from "#client";

type Options = Partial<Record<"outcome" | "message" | "url", string>> & { json?: boolean };

/** The handle is all the proof it takes, so no token is sent, and a CI job needs only the address. */
function targetOf(given: string | undefined): Target {
  const saved = findConnection();
  const address = given ?? saved?.url ?? readEnvironment().AGENTBEACON_URL;
  if (!address) throw new UserError("no gateway is known here. Give its address with --url, or in AGENTBEACON_URL.");
  const url = gatewayUrl(address);
  return { url, headers: url === saved?.url ? saved.headers : {} };
}

async function run(
  handle: string,
  outcome: string | undefined,
  message: string | undefined,
  { url, json, ...options }: Options,
): Promise<void> {
  if (!handle.trim()) throw new UserError("the handle is empty. Use the one in the answer that opened the wait.");
  const body = parseInput(resolutionSchema, { outcome, message, ...options });
  const path = `/api/v1/waits/${encodeURIComponent(handle.trim())}/resolve`;
  const answer = await callGateway<ResolveAnswer>(targetOf(url), path, { body });
  const { wait, session } = answer;
  const late = wait.late ? ", after its deadline" : "";
  const said = `The wait "${wait.id}" ${wait.outcome}${late}. ${session.key} is ${session.status}.`;
  console.log(json ? JSON.stringify(answer, null, 2) : said);
}

export default function resolve(command: Command): void {
  command
    .argument("<handle>", "from the answer that opened the wait")
    .argument("[outcome]", "completed or failed")
    .argument("[message]", "the result or the reason")
    .option("--outcome <outcome>", "the same as the second argument")
    .option("-m, --message <text>", "the same as the third argument")
    .option("--url <address>", "the gateway, where this machine is not connected to it")
    .option("--json", "print the answer as JSON")
    .action(run);
}
