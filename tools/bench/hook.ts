import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { saveConnection } from "#client";
import { firstSpool } from "../reporter/src/paths.ts";
import { readSpoolState } from "../reporter/src/spool/state.ts";
import { type Figure, median, rounded } from "./figure.ts";
import { COMMAND, MACHINE, withFolder, withGateway } from "./gateway.ts";

const TURNS = 60;
const MOST = 1.5;

/** The file that `connect` installs. */
const HOOK = join(dirname(COMMAND), "hook.cjs");

/** Long enough for the courier to finish with one hook, as it does while a tool runs or the model thinks. */
const PAUSE_MS = 40;

const TOOL = { tool_name: "Bash", tool_input: { command: "npm test -- --token hunter2" } };
const TURN: readonly object[] = [
  { hook_event_name: "UserPromptSubmit", prompt: "Fix the checkout bug, and add a test for it." },
  { hook_event_name: "PreToolUse", ...TOOL },
  { hook_event_name: "PermissionRequest", ...TOOL },
  { hook_event_name: "PostToolUse", ...TOOL, tool_response: { stdout: "a test passes\n".repeat(2000) } },
  { hook_event_name: "Stop", last_assistant_message: "The checkout works again. ".repeat(60), background_tasks: [] },
];

async function timeNode(args: string[], input = ""): Promise<number> {
  await sleep(PAUSE_MS);
  const start = performance.now();
  const env = { CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ATTENDED: "1" };
  const child = spawn(process.execPath, args, { env });
  child.stdin.end(input);
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`node ${args.join(" ")} exited with ${code}`);
  return performance.now() - start;
}

/** Alternates hooks with bare starts of Node, so that other load on the machine slows both alike. */
function measure(state: "up" | "down" | "hanging", url: string): Promise<Figure> {
  return withFolder(async (home) => {
    saveConnection(home, { url, token: MACHINE.token, headers: {} });
    const bare: number[] = [];
    const hooks = TURN.map((): number[] => []);
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [index, fields] of TURN.entries()) {
        const payload = JSON.stringify({ session_id: "bench", cwd: process.cwd(), ...fields });
        hooks[index]?.push(await timeNode([HOOK, "claude-code", "--home", home], payload));
        bare.push(await timeNode(["-e", "0"]));
      }
    }
    const { waiting, deliveredAt, courierPid } = readSpoolState(firstSpool(home));
    if (courierPid) process.kill(courierPid);
    if (state === "up" ? !deliveredAt : waiting !== TURNS * TURN.length) {
      throw new Error(`with the gateway ${state}, the hooks did not do their work: ${waiting} reports wait`);
    }
    const [usual, slowest, node] = [median(hooks.flat()), Math.max(...hooks.map(median)), median(bare)];
    return {
      name: `a hook, with the gateway ${state}`,
      measured: `${rounded(usual / node)}× (${rounded(usual)} ms against ${rounded(node)} ms), slowest event ${rounded(slowest / node)}×`,
      target: `at most ${MOST}× node -e 0`,
      met: slowest / node <= MOST,
    };
  });
}

export default async function hook(): Promise<Figure[]> {
  const up = await withGateway({}, ({ http }) => measure("up", http));
  // Stopping a courier resets its connection to this server. That error is expected.
  const server = createServer((socket) => socket.resume().on("error", () => socket.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const hanging = await measure("hanging", url).finally(() => server.close());
  return [up, await measure("down", url), hanging];
}
