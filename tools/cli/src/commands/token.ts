import { parseInput, tokenNameSchema } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { z } from "zod";
import { installLine, shellLine } from "#client";
import { addToken, listTokens, packOwnPackage, removeToken } from "#gateway";
import { columns } from "../columns.ts";

interface Options {
  viewer?: boolean;
  history?: boolean;
  json?: boolean;
}

function machineSteps(name: string, url: string, token: string, sha256: string): string {
  const connect = [url, "--token", token];
  return [
    `On ${name}, this installs AgentBeacon from the gateway into ~/.local, and connects. It needs Node:`,
    `  ${installLine(url, sha256, connect)}`,
    "Or, if AgentBeacon is installed there already:",
    `  ${shellLine(["agentbeacon", "connect", ...connect])}`,
  ].join("\n\n");
}

async function add(given: string, { viewer = false, history = false, json }: Options): Promise<void> {
  const { name } = parseInput(z.object({ name: tokenNameSchema }), { name: given });
  // Packed first: a fault after the token is replaced would lose its new secret.
  const sha256 = viewer || json ? "" : (await packOwnPackage()).sha256;
  const { kind, token, url, mqttUrl, replaced, firstIn } = addToken(readEnvironment(), name, { viewer, history });
  if (json) {
    console.log(JSON.stringify({ name, kind, token, url }));
    return;
  }
  const use = viewer ? `Subscribe with it:\n\n  ${mqttUrl}` : machineSteps(name, url, token, sha256);
  const made = replaced ? `${name} has a new token; the old one no longer works.` : `Made a ${kind} token for ${name}.`;
  console.log(`${made} It is shown only now. ${use}\n`);
  // On a work machine, or as another user than the gateway's, this has just made a database that nothing serves.
  if (firstIn) console.log(`This is the first token in ${firstIn}. Only a gateway that serves from there knows it.`);
}

function list({ json }: Options): void {
  const tokens = listTokens(readEnvironment());
  const rows = tokens.map(({ name, kind, parent, history, createdAt }) => [
    name,
    kind === "viewer" && history ? "viewer with history" : kind,
    createdAt ? `made ${createdAt.slice(0, 10)}${parent ? ` by ${parent}` : ""}` : "from AGENTBEACON_TOKENS",
  ]);
  const none = "There is no token. Make one with `agentbeacon token add NAME`.";
  console.log(json ? JSON.stringify({ tokens }, null, 2) : columns(rows).join("\n") || none);
}

function revoke(name: string, { json }: Options): void {
  const revoked = removeToken(readEnvironment(), name);
  console.log(json ? JSON.stringify({ revoked }) : `Revoked ${revoked.join(", ")}.`);
}

export default function token(command: Command): void {
  command
    .command("add <name>")
    .description("make a token, or replace the one of that name")
    .option("--viewer", "it only sees the board and acknowledges")
    .option("--history", "a viewer may also read history")
    .option("--json", "print it as JSON")
    .action(add);
  command
    .command("list")
    .description("list the tokens, without their secrets")
    .option("--json", "print them as JSON")
    .action(list);
  command
    .command("revoke <name>")
    .description("revoke a token and the viewers that it made, and close their connections")
    .option("--json", "print their names as JSON")
    .action(revoke);
}
