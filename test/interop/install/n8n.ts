import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, vi } from "vitest";
import { cached } from "../support/cache.ts";
import { condaBin } from "../support/conda.ts";
import { startNamespace } from "../support/namespace.ts";
import { PROJECT, run } from "./bare-machine.ts";

/** Pinned, so that a failure means a change here. */
const PACKAGE = "n8n@2.40.7";

// Of its install scripts only SQLite's is needed. Against the library that comes with conda's Node, that is a short build.
const INSTALL = `PATH="$1/bin:$PATH" &&
  npm install --prefix "$0" --ignore-scripts --no-audit --legacy-peer-deps ${PACKAGE} &&
  cd "$0/node_modules/sqlite3" && ../.bin/node-gyp rebuild --nodedir="$1" --sqlite="$1" --jobs=2`;

const OFF = [
  "DIAGNOSTICS",
  "VERSION_NOTIFICATIONS",
  "TEMPLATES",
  "DYNAMIC_BANNERS",
  "LICENSE_AUTO_RENEW",
  "COMMUNITY_PACKAGES",
  "PYTHON",
];

const CALL = `const [url, init] = JSON.parse(process.argv[1]);
fetch(url, init).then(async (answer) => console.log(JSON.stringify({ status: answer.status, text: await answer.text() })));`;

interface Setup {
  authorization: string;
  telegram: { url: string; token: string; chat: string };
}

/** The shipped workflow, with what docs/phone.md has the person fill in. */
function filledIn({ authorization, telegram }: Setup) {
  const workflow = JSON.parse(readFileSync(join(PROJECT, "gateway/deploy/n8n-telegram.json"), "utf8"));
  const node = (name: string) => workflow.nodes.find((each) => each.name === name);
  node("Send to Telegram").parameters.chatId = telegram.chat;
  const credentials = [
    ["Alert", "httpHeaderAuth", { name: "Authorization", value: authorization }] as const,
    ["Send to Telegram", "telegramApi", { accessToken: telegram.token, baseUrl: telegram.url }] as const,
  ].map(([user, type, data]) => {
    node(user).credentials = { [type]: { id: type, name: type } };
    return { id: type, name: type, type, data };
  });
  return { workflow, credentials };
}

/** A real n8n that runs the workflow, with its telemetry off and no network but the way to the fake Telegram. */
export async function startN8n(setup: Setup) {
  const node = condaBin("nodejs=24");
  const folder = cached(`npm-${PACKAGE}`, (prefix) => ["sh", "-c", INSTALL, prefix, dirname(node)]);
  const home = mkdtempSync(join(tmpdir(), "agentbeacon-"));
  const namespace = await startNamespace();
  const stop = async () => {
    await namespace.stop();
    rmSync(home, { recursive: true, maxRetries: 5 });
  };
  const env = {
    PATH: `${node}:/usr/bin:/bin`,
    HOME: home,
    N8N_LISTEN_ADDRESS: "127.0.0.1",
    N8N_DISABLE_UI: "true",
    ...Object.fromEntries(OFF.map((name) => [`N8N_${name}_ENABLED`, "false"])),
  };
  const n8n = (...args: string[]) => namespace.enter([join(folder, "node_modules/.bin/n8n"), ...args], home);
  /** A request made where n8n is: `{ status, text }`. */
  const call = async (url: string, init = {}) =>
    JSON.parse(await run(namespace.enter([process.execPath, "-e", CALL, JSON.stringify([url, init])], home)));
  const url = "http://127.0.0.1:5678/webhook/agentbeacon";

  let log = "";
  try {
    await namespace.expose(setup.telegram.url);
    const { workflow, credentials } = filledIn(setup);
    for (const [kind, content] of Object.entries({ credentials, workflow })) {
      writeFileSync(join(home, `${kind}.json`), JSON.stringify(content));
      log += await run(n8n(`import:${kind}`, `--input=${kind}.json`), { env });
    }
    log += await run(n8n("publish:workflow", `--id=${workflow.id}`), { env });
    const [program, ...args] = n8n("start");
    const { stdout, stderr } = spawn(program, args, { env });
    for (const stream of [stdout, stderr]) {
      stream.on("data", (text) => {
        log += text;
      });
    }
    // It refuses the connection, then answers 404, and only then knows the workflow.
    const expectUp = async () => expect((await call(url, { method: "POST" })).status).toBe(403);
    await vi.waitFor(expectUp, { timeout: 300_000, interval: 2000 });
  } catch (error) {
    await stop();
    throw new Error(`n8n did not start:\n${log.slice(-4000)}`, { cause: error });
  }
  return { url, call, stop, /** Goes before a command that must reach it. */ before: namespace.enter([], "/") };
}
