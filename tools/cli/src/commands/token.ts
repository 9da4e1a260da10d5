import { parseInput, tokenNameSchema, UserError } from "@agentbeacon/contract";
import { readEnvironment } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { z } from "zod";
import type { Database } from "#gateway";
import {
  addressForOthers,
  issueToken,
  loadTokens,
  mqttAddress,
  openDatabase,
  readSettings,
  revokeToken,
  type Settings,
  signalTokenChange,
} from "#gateway";
import { columns } from "../columns.ts";

interface Options {
  viewer?: boolean;
  history?: boolean;
  json?: boolean;
}

function withStore(use: (database: Database, settings: Settings) => void): void {
  const settings = readSettings(readEnvironment());
  const database = openDatabase(settings.home);
  try {
    use(database, settings);
  } finally {
    database.close();
  }
}

function refuseIfInSettings(name: string, { tokens }: Settings): void {
  if (!tokens.some((token) => token.name === name)) return;
  throw new UserError(`the token ${name} is set in AGENTBEACON_TOKENS. Change it there, and restart the gateway.`);
}

function add(given: string, { viewer, history = false, json }: Options): void {
  const { name } = parseInput(z.object({ name: tokenNameSchema }), { name: given });
  withStore((database, settings) => {
    refuseIfInSettings(name, settings);
    const stored = loadTokens(database);
    const replaced = stored.find((token) => token.name === name);
    const kind = viewer ? "viewer" : "machine";
    const parent = replaced?.parent ?? null;
    const token = issueToken(database, { name, kind, parent, history: history || !viewer, createdAt: Date.now() });
    signalTokenChange(settings.home);

    const url = addressForOthers(settings, settings.httpPort);
    const use = viewer
      ? `Subscribe with it:\n\n  ${mqttAddress(settings, settings.mqttPort).replace("://", `://${name}:${token}@`)}`
      : `On ${name}, run:\n\n  agentbeacon connect ${url} --token ${token}`;
    const made = replaced
      ? `${name} has a new token; the old one no longer works.`
      : `Made a ${kind} token for ${name}.`;
    console.log(json ? JSON.stringify({ name, kind, token, url }) : `${made} It is shown only now. ${use}\n`);
    // On a work machine, or as another user than the gateway's, this has just made a database that nothing serves.
    if (!json && stored.length + settings.tokens.length === 0) {
      console.log(`This is the first token in ${settings.home}. Only a gateway that serves from there knows it.`);
    }
  });
}

function list({ json }: Options): void {
  withStore((database, settings) => {
    const tokens = [
      ...settings.tokens.map(({ name }) => ({ name, kind: "machine", parent: null, history: true, createdAt: null })),
      ...loadTokens(database).map(({ hash: _hash, ...token }) => ({
        ...token,
        createdAt: new Date(token.createdAt).toISOString(),
      })),
    ];
    const rows = tokens.map(({ name, kind, parent, history, createdAt }) => [
      name,
      kind === "viewer" && history ? "viewer with history" : kind,
      createdAt ? `made ${createdAt.slice(0, 10)}${parent ? ` by ${parent}` : ""}` : "from AGENTBEACON_TOKENS",
    ]);
    const none = "There is no token. Make one with `agentbeacon token add NAME`.";
    console.log(json ? JSON.stringify({ tokens }, null, 2) : columns(rows).join("\n") || none);
  });
}

function revoke(name: string, { json }: Options): void {
  withStore((database, settings) => {
    refuseIfInSettings(name, settings);
    const revoked = revokeToken(database, name);
    if (revoked.length === 0) throw new UserError(`there is no token ${name}. \`agentbeacon token list\` shows them.`);
    signalTokenChange(settings.home);
    console.log(json ? JSON.stringify({ revoked }) : `Revoked ${revoked.join(", ")}.`);
  });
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
