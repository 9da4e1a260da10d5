import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseDuration, STATUS_TOOL } from "@agentbeacon/contract";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { statusServer } from "../../../../shared/status-tool/src/index.ts";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { createWorld } from "../../../../test/support/world.ts";
import { ADAPTERS, actualAgent } from "../../src/agents/adapters.ts";
import { PACE } from "../../src/courier/courier.ts";
import { lastWordOnStop } from "../../src/courier/transcript-reader.ts";
import { isWorthWatching, Watcher } from "../../src/courier/watcher.ts";
import { follow } from "../../src/courier/watches.ts";
import { readHook } from "../../src/hook/read-hook.ts";
import { outgoing } from "../../src/privacy/outgoing.ts";
import { sessionOf } from "../../src/spool/entry.ts";

/** Above any real pid, so that no signal finds one. */
const FIRST_PID = 5_000_000;

/**
 * A work machine on the world's fake clock. Its adapters, masking, watches and watcher are the real ones, and so is
 * the engine behind them. Its processes are a table, and its transcripts are files that the test writes.
 */
export function createDesk(settings = {}, { sendText = true, ignoredFolders = [] } = {}) {
  const world = createWorld(settings);
  const folder = scratchFolder();
  const running = new Map();
  const memories = new Map();
  const watches = new Map();
  const watcher = new Watcher(
    {
      find: (pid) => running.get(pid),
      findEach: (pids) => pids.flatMap((pid) => running.get(pid) ?? []),
      all: () => [...running.values()],
      followBirths: () => {
        let known = FIRST_PID;
        return () => Array.from({ length: lastPid - known }, () => ++known);
      },
      startedAt: ({ started }) => Number(started),
    },
    (pids) => pids.some((pid) => running.get(pid).listens),
  );
  /** As in a file, a value of null deletes its key. */
  function memoryOf(name) {
    const map = memories.get(name) ?? memories.set(name, new Map()).get(name);
    return Object.assign(map, {
      set: (key, value) => (value === null ? map.delete(key) : Map.prototype.set.call(map, key, value)),
    });
  }
  let lastPid = FIRST_PID;
  let lastSeq = 0;

  function startProcess(parent, args) {
    const found = { pid: ++lastPid, parent, started: String(world.now()), args: () => args };
    running.set(found.pid, found);
    return found;
  }

  async function send(submissions) {
    const entries = [];
    for (const submission of submissions) {
      const { observation } = submission;
      const watch = observation.kind === "ended" && !observation.actor && watches.get(sessionOf(observation));
      const ahead = watch ? lastWordOnStop(watch, observation).map((each) => ({ observation: each })) : [];
      for (const each of [...ahead, submission]) {
        entries.push({ ...each, observation: outgoing(each.observation, sendText) });
        follow(watches, { ...entries.at(-1), seq: ++lastSeq });
      }
    }
    desk.sent.push(...entries.map(({ observation }) => observation));
    return entries.length > 0 ? world.observe(entries.map(({ observation }) => observation)) : undefined;
  }

  async function look() {
    for (const [key, watch] of watches) {
      if (isWorthWatching(watch, world.now())) await send(watcher.look(watch, world.now()));
      else watches.delete(key);
    }
  }

  function startAgent(
    named,
    { attended = true, env = {}, beneath = undefined, sessionId = `s${lastPid - FIRST_PID + 1}` } = {},
  ) {
    const process = startProcess(1, [named]);
    const transcript = join(folder, "session-state", sessionId, "events.jsonl");
    /** Adds lines to its transcript. */
    function write(...lines) {
      mkdirSync(dirname(transcript), { recursive: true });
      const timestamp = new Date(world.now()).toISOString();
      appendFileSync(transcript, lines.map((line) => `${JSON.stringify({ timestamp, ...line })}\n`).join(""));
    }
    return {
      sessionId,
      pid: process.pid,
      /** Gives the status tool's new arguments, if the hook would print any. */
      async hook(event, fields = {}) {
        const own = { transcript_path: transcript, transcriptPath: transcript };
        const payload = {
          session_id: sessionId,
          cwd: "/home/dev/shop",
          ...fields,
          ...(fields.transcript_path !== null && own),
        };
        const agent = actualAgent(named, payload, env);
        if (agent === "copilot") {
          payload.timestamp ??= world.now();
          write({ type: "hook.start", timestamp: new Date(payload.timestamp) });
        }
        const { submissions, statusCall } = readHook({
          agent,
          adapter: ADAPTERS[agent],
          event,
          payload,
          at: world.now(),
          env,
          memoryOf,
          findAgentProcess: () => ({
            process: { pid: process.pid, started: process.started },
            attended,
            startedAt: Number(process.started),
            ancestors: beneath ? [beneath.pid] : [],
          }),
          callsOf: (pid) => memoryOf(`calls ${pid}`),
          settings: () => ({ endlessCommands: [], ignoredFolders }),
          warn: (error) => {
            throw error;
          },
        });
        await send(submissions);
        return statusCall;
      },
      /** A `tools/call` of the real status tool. */
      async callTool(params) {
        const [near, far] = InMemoryTransport.createLinkedPair();
        const server = statusServer(async (declaration) => {
          const about = { at: world.now(), agent: named, sessionId: declaration.sessionId ?? "default" };
          const observation = { ...about, kind: "declared", actor: declaration.subagent, declaration };
          return (await send([{ observation }])).results[0].answer;
        });
        const client = new Client({ name: named, version: "1" });
        await Promise.all([server.connect(far), client.connect(near)]);
        const result = await client.callTool({ ...params, name: STATUS_TOOL });
        await client.close();
        return result;
      },
      write,
      startChild: (...args) => startProcess(process.pid, args),
      endChild: ({ pid }) => running.delete(pid),
      exit: () => running.delete(process.pid),
    };
  }

  const desk = {
    world,
    watches,
    /** Every observation that left the machine. */
    sent: [],
    startAgent,
    session: () => world.session(),
    /** The session's status with its reason, such as `failed/error`, or null. */
    state: () => desk.session() && [desk.session().status, desk.session().reason].filter(Boolean).join("/"),
    alerts: () => world.alerts.map(({ type }) => type),
    /** Time passes, with a look as often as the courier takes one. */
    async advance(span) {
      for (let left = typeof span === "number" ? span : parseDuration(span); left > 0; left -= PACE.lookMs) {
        await world.advance(Math.min(left, PACE.lookMs));
        await look();
      }
    },
  };
  return desk;
}

/** Shorthand for an agent that speaks Claude Code's dialect. */
export const tool = (command, more = {}) => ({ tool_name: "Bash", tool_input: { command }, ...more });

/** Starts a session, and brings it to a permission dialog about `command`. */
export async function atDialog(desk, name, command = "npm test", options = {}) {
  const agent = desk.startAgent(name, options);
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  await agent.hook("PreToolUse", tool(command, { tool_use_id: "call_1" }));
  await agent.hook("PermissionRequest", tool(command));
  return agent;
}
