import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Session } from "@agentbeacon/contract";
import { callGateway, type Target } from "#client";
import { firstSpool } from "../reporter/src/paths.ts";
import { readSpoolState } from "../reporter/src/spool/state.ts";
import { type Benchmark, median, percentile, rounded } from "./figure.ts";
import { COMMAND, MACHINE, withFolder, withGateway } from "./gateway.ts";

const DIALOGS = 50;
const MOST_MS = 100;

/** The person reads the command before they tap. */
const READING_MS = 200;

type Environment = Record<string, string>;

async function agentbeacon(env: Environment, ...words: string[]): Promise<string> {
  return (await promisify(execFile)(process.execPath, [COMMAND, ...words], { env })).stdout;
}

async function nextAsk(phone: Target): Promise<string> {
  for (const end = Date.now() + 20_000; Date.now() < end; await sleep(20)) {
    const { sessions } = await callGateway<{ sessions: Session[] }>(phone, "/api/v1/sessions");
    if (sessions[0]?.ask) return sessions[0].ask.id;
  }
  throw new Error("no ask reached the gateway");
}

/** The time from the tap to the installed hook's output, and that of a plain call to the gateway just before. */
async function timeAnswer(command: string, env: Environment, phone: Target, index: number): Promise<[number, number]> {
  const hook = spawn("/bin/sh", ["-c", command], { env });
  const [printed, ended] = [once(hook.stdout, "data").then(() => performance.now()), once(hook, "close")];
  const tool = { tool_name: "Bash", tool_input: { command: `npm run migrate -- ${index}` } };
  hook.stdin.end(JSON.stringify({ session_id: "bench", cwd: "/srv", hook_event_name: "PermissionRequest", ...tool }));
  const id = await nextAsk(phone);
  await sleep(READING_MS);
  const readAt = performance.now();
  await callGateway(phone, `/api/v1/asks/${id}`);
  const tappedAt = performance.now();
  await callGateway(phone, `/api/v1/asks/${id}/answer`, { body: { decision: "allow" } });
  await ended;
  return [(await printed) - tappedAt, tappedAt - readAt];
}

const answer: Benchmark = () =>
  withGateway({}, ({ http: url }, gatewayHome) =>
    withFolder(async (userHome) => {
      const home = join(userHome, ".agentbeacon");
      const claude = { CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ATTENDED: "1" };
      const env = {
        HOME: userHome,
        PATH: "/usr/bin:/bin",
        AGENTBEACON_HOME: home,
        AGENTBEACON_DESKTOP_NOTIFICATIONS: "off",
        ...claude,
      };
      writeFileSync(join(userHome, ".claude.json"), '{ "lastReleaseNotesSeen": "9.0.0" }');
      await agentbeacon(
        env,
        "connect",
        url,
        "--token",
        MACHINE.token,
        "--agent",
        "claude-code",
        "--answers",
        "dialogs",
        "-y",
      );
      const made = await agentbeacon(
        { AGENTBEACON_HOME: gatewayHome },
        "token",
        "add",
        "phone",
        "--viewer",
        "--answer",
        "--json",
      );
      const phone = { url, token: JSON.parse(made).token };
      const { hooks } = JSON.parse(readFileSync(join(userHome, ".claude/settings.json"), "utf8"));

      const times: [number, number][] = [];
      try {
        while (times.length < DIALOGS)
          times.push(await timeAnswer(hooks.PermissionRequest[0].hooks[0].command, env, phone, times.length));
      } finally {
        const { courierPid } = readSpoolState(firstSpool(home));
        if (courierPid) process.kill(courierPid, "SIGKILL");
      }
      const answers = times.map(([each]) => each);
      const [usual, ratio] = [median(answers), median(answers) / median(times.map(([, each]) => each))];
      return [
        {
          name: "from a tap on Allow to the hook's output",
          measured: `p50 ${rounded(usual)} ms (${rounded(ratio)} × a plain call), p95 ${rounded(percentile(answers, 0.95))} ms`,
          target: `p50 under ${MOST_MS} ms`,
          met: usual < MOST_MS,
        },
      ];
    }),
  );

export default answer;
