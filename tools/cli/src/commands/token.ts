import { parseInput, tokenNameSchema, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { z } from "zod";
import { installLine, shellLine } from "#client";
import { addToken, listTokens, packOwnPackage, removeToken } from "#gateway";
import { columns } from "../columns.ts";

interface Options {
  viewer?: boolean;
  history?: boolean;
  answer?: boolean;
  readOnly?: boolean;
  reportOnly?: boolean;
  revokeViewers?: boolean;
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

function checkFlags({ viewer, answer, readOnly, reportOnly }: Options): void {
  if (answer && !viewer)
    throw new UserError("--answer needs --viewer. An agent can read its machine's token, and must not approve itself.");
  if (readOnly && !viewer) throw new UserError("--read-only needs --viewer. For a machine there is --report-only.");
  if (reportOnly && viewer)
    throw new UserError("a viewer cannot report. For one that only reads there is --read-only.");
  if (answer && readOnly) throw new UserError("a token cannot have both --answer and --read-only.");
}

function viewersNote(name: string, viewers: string[], revoked: boolean | undefined): string {
  if (revoked) return `The viewers that ${name} made are revoked: ${viewers.join(", ")}.`;
  return (
    `The viewers that ${name} made still work: ${viewers.join(", ")}.\n` +
    "If the old token was stolen, run this again with --revoke-viewers, or `agentbeacon token revoke NAME` for one."
  );
}

async function add(given: string, options: Options): Promise<void> {
  const { viewer = false, history, answer, readOnly, reportOnly, revokeViewers, json } = options;
  checkFlags(options);
  const { name } = parseInput(z.object({ name: tokenNameSchema }), { name: given });
  // Packed first: a fault after the token is replaced would lose its new secret.
  const sha256 = viewer || json ? "" : (await packOwnPackage()).sha256;
  const wanted = { viewer, history, answer, limited: readOnly || reportOnly, revokeViewers };
  const { kind, rights, viewers, token, url, mqttUrl, replaced, firstIn } = addToken(readEnvironment(), name, wanted);
  if (json) {
    console.log(JSON.stringify({ name, kind, token, url, rights, [revokeViewers ? "revoked" : "viewers"]: viewers }));
    return;
  }
  const use = viewer ? `Subscribe with it:\n\n  ${mqttUrl}` : machineSteps(name, url, token, sha256);
  const made = replaced ? `${name} has a new token; the old one no longer works.` : `Made a ${kind} token for ${name}.`;
  console.log(`${made} It is shown only now. ${use}\n`);
  console.log(`Its rights: ${rights.join(", ")}.`);
  if (answer) console.log("It can have agents run commands. Keep it off every machine where an agent runs.");
  if (viewers.length > 0) console.log(viewersNote(name, viewers, revokeViewers));
  // On a work machine, or as another user than the gateway's, this has just made a database that nothing serves.
  if (firstIn) console.log(`This is the first token in ${firstIn}. Only a gateway that serves from there knows it.`);
}

function list({ json }: Options): void {
  const tokens = listTokens(readEnvironment());
  const rows = tokens.map(({ name, kind, parent, history, rights, createdAt }) => [
    name,
    kind === "viewer" && history ? "viewer with history" : kind,
    createdAt ? `made ${createdAt.slice(0, 10)}${parent ? ` by ${parent}` : ""}` : "from AGENTBEACON_TOKENS",
    rights.join(" "),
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
    .option("--answer", "a viewer may also allow, deny and reply to agents")
    .option("--read-only", "a viewer may not acknowledge, and may read the metrics: for Prometheus")
    .option("--report-only", "a machine may report and nothing else: for CI")
    .option("--revoke-viewers", "when replacing a machine's token, revoke the viewers that it made")
    .option("--json", "print it as JSON")
    .action(add);
  command
    .command("list")
    .description("list the tokens and their rights, without their secrets")
    .option("--json", "print them as JSON")
    .action(list);
  command
    .command("revoke <name>")
    .description("revoke a token and the viewers that it made, and close their connections")
    .option("--json", "print their names as JSON")
    .action(revoke);
}
