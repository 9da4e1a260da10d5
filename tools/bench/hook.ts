import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { saveConnection } from "#client";
import { firstSpool } from "../reporter/src/paths.ts";
import { readSpoolState } from "../reporter/src/spool/state.ts";
import { MOST_CURL_HOOKS, withCurlHook } from "./curl-hook.ts";
import { type Figure, median, rounded } from "./figure.ts";
import { COMMAND, MACHINE, withFolder, withGateway } from "./gateway.ts";

const CALLS = 100;

/** The time in which a tool runs, or the model thinks. Hooks that an agent runs back to back get none. */
const PAUSE_MS = 40;

const OUTPUT = "a test passes\n".repeat(2000);

const AGENTS = {
  "claude-code": { title: "Claude Code", settings: ".claude/settings.json" },
  codex: { title: "Codex", settings: ".codex/hooks.json" },
} as const;

type Environment = Record<string, string | undefined>;
type Payload = { hook_event_name: string } & Record<string, unknown>;

/** The events before a tool runs, and those after it. Each agent gets the ones that `connect` has installed for it. */
function toolCall(index: number): [Payload[], Payload[]] {
  const tool = { tool_name: "Bash", tool_input: { command: `npm test -- --shard ${index}` }, tool_use_id: `t${index}` };
  const done = { ...tool, tool_response: { stdout: OUTPUT } };
  return [
    [{ hook_event_name: "PreToolUse", ...tool }],
    [
      { hook_event_name: "PostToolUse", ...done },
      { hook_event_name: "PostToolBatch", tool_calls: [done] },
    ],
  ];
}

async function timeHook(command: string, payload: Payload, env: Environment): Promise<number> {
  const input = JSON.stringify({ session_id: "bench", cwd: process.cwd(), ...payload });
  const start = performance.now();
  const child = spawn("/bin/sh", ["-c", command], { env });
  child.stdin.end(input);
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${command} exited with ${code}`);
  return performance.now() - start;
}

/** Alternates tool calls with `curl` hooks, so that other load on the machine slows both alike. */
function measure(
  agent: keyof typeof AGENTS,
  gateway: string,
  curl: string,
  [state, url]: [string, string],
): Promise<Figure> {
  return withFolder(async (userHome) => {
    const home = join(userHome, ".agentbeacon");
    const env = {
      HOME: userHome,
      PATH: "/usr/bin:/bin",
      AGENTBEACON_HOME: home,
      AGENTBEACON_DESKTOP_NOTIFICATIONS: "off",
      CLAUDE_PID: String(process.pid),
      CLAUDE_CODE_SESSION_ATTENDED: "1",
    };
    writeFileSync(join(userHome, ".claude.json"), '{ "lastReleaseNotesSeen": "9.0.0" }');
    const connect = [COMMAND, "connect", gateway, "--token", MACHINE.token, "--yes", "--agent", agent];
    await promisify(execFile)(process.execPath, connect, { env: { ...env, PATH: userHome } });
    saveConnection(home, { url, token: MACHINE.token, headers: {} });
    const { hooks } = JSON.parse(readFileSync(join(userHome, AGENTS[agent].settings), "utf8"));
    let fired = 0;
    async function fire(payloads: Payload[]): Promise<number> {
      await sleep(PAUSE_MS);
      let total = 0;
      for (const payload of payloads.filter(({ hook_event_name }) => hooks[hook_event_name])) {
        total += await timeHook(hooks[payload.hook_event_name][0].hooks[0].command, payload, env);
        fired++;
      }
      return total;
    }

    await fire([{ hook_event_name: "UserPromptSubmit", prompt: "Fix the checkout bug, and add a test for it." }]);
    const [ours, curls]: [number[], number[]] = [[], []];
    for (let index = 0; index < CALLS; index++) {
      const [before, after] = toolCall(index);
      ours.push((await fire(before)) + (await fire(after)));
      await sleep(PAUSE_MS);
      curls.push(await timeHook(curl, after[0] as Payload, env));
    }

    const { waiting, deliveredAt, courierPid } = readSpoolState(firstSpool(home));
    if (courierPid) process.kill(courierPid);
    if (state === "up" ? !deliveredAt : waiting === 0)
      throw new Error(`with the gateway ${state}, the hooks did no work`);
    const ratio = median(ours) / median(curls);
    return {
      name: `the ${(fired - 1) / CALLS} hooks of a tool call of ${AGENTS[agent].title}, with the gateway ${state}`,
      measured: `${rounded(ratio)}× (${rounded(median(ours))} ms against ${rounded(median(curls))} ms)`,
      target: `at most ${MOST_CURL_HOOKS}× one curl hook`,
      met: ratio <= MOST_CURL_HOOKS,
    };
  });
}

export default function hook(): Promise<Figure[]> {
  return withGateway({}, ({ http }) =>
    withCurlHook(async ({ command }) => {
      const figures = [
        await measure("claude-code", http, command, ["up", http]),
        await measure("codex", http, command, ["up", http]),
      ];
      // Stopping a courier resets its connection to this server. That error is expected.
      const server = createServer((socket) => socket.resume().on("error", () => socket.destroy()));
      await once(server.listen(0, "127.0.0.1"), "listening");
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const hanging = await measure("claude-code", http, command, ["hanging", url]).finally(() => server.close());
      return [...figures, hanging, await measure("claude-code", http, command, ["down", url])];
    }),
  );
}
