import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "@agentbeacon/contract";
import { callGateway, saveConnection } from "#client";
import { firstSpool } from "../reporter/src/paths.ts";
import { readSpoolState } from "../reporter/src/spool/state.ts";
import { type Figure, median, rounded } from "./figure.ts";
import { COMMAND, MACHINE, withFolder, withGateway } from "./gateway.ts";
import { cpuMilliseconds } from "./process-usage.ts";

const SESSIONS = 30;
const OTHER_PROCESSES = 1000;
const APPROVALS = 10;

/** In its first minute a courier still compiles code, and collects the garbage of its start. */
const WARM_UP_MS = 60_000;

/** Each span takes in two heartbeats, and ends before the courier starts to look at a dialog less often. */
const SPAN_MS = 60_000;

/** Longer than the benchmark, so that a stand-in ends by itself even if the benchmark is killed. */
const LIFE = "sleep 600";
const TRANSCRIPT_LINE = `${JSON.stringify({ type: "assistant", message: { content: [{ text: "x".repeat(2000) }] } })}\n`;

/** A shell that leads a process group, has `children` idle children, and runs each line of its input. */
async function startShell(children: number): Promise<ChildProcess> {
  const shell = spawn("sh", { detached: true, stdio: ["pipe", "pipe", "inherit"] });
  shell.stdin.write(`${`${LIFE} &\n`.repeat(children)}echo ready\n`);
  await once(shell.stdout, "data");
  return shell;
}

async function measure(url: string, home: string, agents: ChildProcess[], other: ChildProcess): Promise<Figure[]> {
  const connection = { url, token: MACHINE.token, headers: {} };
  saveConnection(home, connection);
  const transcriptOf = (index: number): string => join(home, `${index}.jsonl`);
  const commandOf = (index: number): string => `${LIFE}.${index}`;

  async function hookAll(fields: (index: number) => object): Promise<void> {
    for (const [index, { pid }] of agents.entries()) {
      const env = { AGENTBEACON_HOME: home, CLAUDE_PID: String(pid), CLAUDE_CODE_SESSION_ATTENDED: "1" };
      const hook = spawn(process.execPath, [COMMAND, "hook", "claude-code"], { env });
      hook.stdin.end(JSON.stringify({ session_id: index, transcript_path: transcriptOf(index), ...fields(index) }));
      await once(hook, "close");
    }
  }

  async function untilCount(wanted: Session["status"], count: number): Promise<void> {
    for (const end = Date.now() + SPAN_MS; Date.now() < end; await sleep(10)) {
      const { sessions } = await callGateway<{ sessions: Session[] }>(connection, "/api/v1/sessions");
      if (sessions.filter(({ status }) => status === wanted).length === count) return;
    }
    throw new Error(`the board never showed ${count} sessions as ${wanted}`);
  }

  /** Ten short programs start each second, and each transcript grows by a line every three seconds. */
  async function workFor(ms: number): Promise<void> {
    for (let step = 0, end = performance.now() + ms; performance.now() < end; step++) {
      other.stdin?.write("sleep 0.3 &\n");
      appendFileSync(transcriptOf(step % SESSIONS), TRANSCRIPT_LINE);
      await sleep(100);
    }
  }

  async function percentOfACore(): Promise<number> {
    const courier = { pid: readSpoolState(firstSpool(home)).courierPid };
    const [start, before] = [performance.now(), cpuMilliseconds(courier)];
    await workFor(SPAN_MS);
    return (100 * (cpuMilliseconds(courier) - before)) / (performance.now() - start);
  }

  for (const index of agents.keys()) writeFileSync(transcriptOf(index), TRANSCRIPT_LINE);
  await hookAll(() => ({ hook_event_name: "UserPromptSubmit", prompt: "Fix the checkout bug." }));
  await untilCount("working", SESSIONS);
  await workFor(WARM_UP_MS);
  const working = await percentOfACore();

  const dialog = { hook_event_name: "PermissionRequest", tool_name: "Bash" };
  await hookAll((index) => ({ ...dialog, tool_input: { command: commandOf(index) } }));
  await untilCount("needs_attention", SESSIONS);
  const asking = await percentOfACore();

  const delays: number[] = [];
  for (let index = 0; index < APPROVALS; index++) {
    // Approvals fall at different points between two looks.
    await sleep(25 * index);
    const start = performance.now();
    agents[index]?.stdin?.write(`${commandOf(index)} &\n`);
    await untilCount("working", index + 1);
    delays.push(performance.now() - start);
  }
  return [
    {
      name: `the courier, while ${SESSIONS} sessions work`,
      measured: `${rounded(working)}% of a core`,
      target: "under 0.3%",
      met: working < 0.3,
    },
    {
      name: `the courier, with ${SESSIONS} open dialogs among 1,000 processes`,
      measured: `${rounded(asking)}% of a core`,
      target: "at most 3%",
      met: asking <= 3,
    },
    {
      name: "from an approved command's start until the board shows it",
      measured: `${rounded(median(delays))} ms; slowest ${rounded(Math.max(...delays))} ms`,
      target: "500 ms",
      met: Math.max(...delays) <= 500,
    },
  ];
}

export default async function courier(): Promise<Figure[]> {
  const other = await startShell(OTHER_PROCESSES);
  // An agent's children stand for its MCP servers.
  const agents = await Promise.all(Array.from({ length: SESSIONS }, () => startShell(3)));
  try {
    return await withGateway({}, ({ http }) =>
      withFolder((home) =>
        measure(http, home, agents, other).finally(() => {
          const { courierPid } = readSpoolState(firstSpool(home));
          if (courierPid) process.kill(courierPid);
        }),
      ),
    );
  } finally {
    for (const { pid } of [other, ...agents]) if (pid) process.kill(-pid);
  }
}
