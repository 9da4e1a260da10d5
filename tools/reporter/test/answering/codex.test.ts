import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shownOf } from "@agentbeacon/contract";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { saveConnection } from "../../../../shared/client/src/connection.ts";
import { namesIn, readJson, writeJson } from "../../../../shared/files/src/index.ts";
import { codex } from "../../src/agents/codex/adapter.ts";
import { CodexAnswerer } from "../../src/agents/codex/answerer.ts";
import { askByHook } from "../../src/agents/codex/exec-ask.ts";
import { askPath } from "../../src/answering/ask-files.ts";
import { answeringFault } from "../../src/answering/mode.ts";
import { saveRecord } from "../../src/install/installed.ts";
import { identify } from "../../src/os/processes.ts";
import { pathIn } from "../../src/paths.ts";
import { spoolFor } from "../../src/spool/choose.ts";
import { workplace } from "../install/workplace.ts";
import { startDaemon, THREAD } from "../support/codex-daemon.ts";

const COMMAND = "item/commandExecution/requestApproval";
const FILES = "item/fileChange/requestApproval";
const QUESTION = "item/tool/requestUserInput";
const MAKE = { command: "make", cwd: "/shop", reason: "To build." };
const WHICH = { id: "db", question: "Which?", options: [{ label: "Postgres" }, { label: "SQLite" }] };
const [ALLOW, DENY] = [{ decision: "allow" }, { decision: "deny", message: "Not today." }];
const BUSY = { type: "active", activeFlags: [] };

/** The real answerer and its asks' files, between a fake daemon and the courier's watch of one session. */
async function setUp() {
  // A socket's path must be short, which that of the temp folder is not everywhere.
  const home = mkdtempSync("/tmp/agentbeacon-");
  const daemon = await startDaemon(join(home, "codex"));
  saveConnection(home, { url: "http://127.0.0.1:1", token: "t", headers: {}, answers: "all" });
  saveRecord(home, join(home, "codex/hooks.json"), { agent: "codex" });
  const spool = spoolFor(home, {});
  const warnings = [];
  const answerer = new CodexAnswerer({ spool, sendText: () => true, warn: (problem) => warnings.push(problem) });
  onTestFinished(() => {
    answerer.stop();
    rmSync(home, { recursive: true });
  });
  const transcript = { path: join(home, "transcript") };
  const session = { agent: "codex", sessionId: THREAD, attended: true, process: identify(process.pid), transcript };
  const watch = { ...session, dialogs: [], recap: [] };
  let count = 0;

  function asks() {
    answerer.follow([watch]);
    const names = namesIn(pathIn(spool, "asks")).filter((name) => name.endsWith(".ask"));
    return names.map((name) => readJson(pathIn(spool, "asks", name)).offer);
  }
  /** The hook's dialog, and then the daemon's request. */
  function open(method = COMMAND, params: object = MAKE, dialog = {}) {
    const toolId = `item ${++count}`;
    watch.dialogs.push({ call: `call ${count}`, toolId, at: count, ...dialog });
    return daemon.request(method, { itemId: toolId, ...params });
  }
  async function next(call = `call ${count}`) {
    await expect.poll(asks).toContainEqual(expect.objectContaining({ call }));
    return asks().find((offer) => offer.call === call).content;
  }
  /** Gives an answer as the carrier does, and says what became of it. */
  async function give(content, answer) {
    const hash = createHash("sha256").update(shownOf(content)).digest("hex");
    writeJson(askPath(spool, content.id, "answer"), { hash, answer });
    const outcome = () => ["applied", "gone"].find((part) => existsSync(askPath(spool, content.id, part)));
    await expect.poll(outcome).toBeDefined();
    return outcome();
  }
  /** Waits until the answerer has connected, and has hung up again. */
  async function leaves() {
    await expect.poll(() => asks() && daemon.heard.length > 0 && daemon.clients() === 0).toBe(true);
  }
  const fault = () => answeringFault(home, "codex")?.why;
  return { home, daemon, answerer, watch, warnings, asks, open, next, give, leaves, fault };
}

describe("what is shown", () => {
  test("a command shows its folder, its flags and every field that widens it, known or not", async () => {
    const { watch, open, next } = await setUp();
    const input = JSON.stringify({ cmd: "make", command: "ls", sandbox: "read-only", tty: true });
    const line = { payload: { type: "function_call", call_id: "item 1", arguments: input } };
    writeFileSync(watch.transcript.path, `${JSON.stringify(line)}\n`);
    open(COMMAND, { ...MAKE, environmentId: "staging", networkApprovalContext: { host: "a.test" }, asRoot: true });
    const { text, ...rest } = await next();
    expect(rest).toMatchObject({ whole: true, explanation: "To build." });
    expect(text.split("\n")).toEqual([
      ...["Bash in /shop", "command: make", "sandbox: may run outside it", "tty: true", "environmentId: staging"],
      ...["networkApprovalContext:", "  {", '    "host": "a.test"', "  }", "asRoot: true"],
    ]);
  });

  test("a patch shows every file's change, and where a file moves", async () => {
    const { daemon, open, next } = await setUp();
    const changes = [
      { path: "/a", kind: { type: "add" }, diff: "one\ntwo\n" },
      { path: "/b", kind: { type: "delete" }, diff: "old\n" },
      { path: "/c", kind: { type: "update", move_path: "/d" }, diff: "-x\n+y\n" },
    ];
    daemon.items = [{ type: "fileChange", id: "item 1", changes }];
    open(FILES, { grantRoot: null });
    const text = 'apply_patch in /shop\n"add /a":\n  +one\n  +two\n"delete /b": -old\n"update /c, and move it to /d":';
    expect(await next()).toMatchObject({ whole: true, text: `${text}\n  -x\n  +y` });
  });

  test.each([
    ["a command with no folder", COMMAND, { command: "make" }],
    ["a host with no command", COMMAND, { cwd: "/shop", networkApprovalContext: { host: "a.test" } }],
    ["a command that takes only a lasting yes", COMMAND, { ...MAKE, availableDecisions: ["acceptForSession"] }],
    ["a patch that also grants a folder", FILES, { grantRoot: "/" }],
    ["a patch whose diff is not known", FILES, {}, []],
  ])(
    "%s can only be denied",
    async (_, method, params, changes = [{ path: "/a", kind: { type: "add" }, diff: "" }]) => {
      const { daemon, open, next, give } = await setUp();
      daemon.items = [{ type: "fileChange", id: "item 1", changes }];
      open(method, params);
      expect([await give(await next(), ALLOW), daemon.results()]).toEqual(["gone", []]);
    },
  );

  test("what only the terminal can answer gets no ask, and no reply of any kind", async () => {
    const { daemon, open, next, asks, fault } = await setUp();
    open(QUESTION, { questions: [WHICH, { ...WHICH, id: "key", isSecret: true }] });
    open(QUESTION, { questions: [{ ...WHICH, options: null }] });
    open(COMMAND, { ...MAKE, kind: "writeStdin" });
    open(COMMAND, MAKE, { actor: "subagent" });
    open(COMMAND, { ...MAKE, threadId: "another" });
    open(COMMAND, { ...MAKE, itemId: "one that no hook told of" });
    open("mcpServer/elicitation/request", {});
    open(COMMAND, { ...MAKE, itemId: "twice" }, { toolId: "twice" });
    daemon.request(COMMAND, { ...MAKE, itemId: "twice" });
    open();
    await next();
    expect([asks().length, daemon.heard.filter(({ method }) => !method), fault()]).toEqual([1, [], undefined]);
  });
});

describe("an answer", () => {
  test("goes to its own request, of two that are alike", async () => {
    const { daemon, open, next, give, asks } = await setUp();
    const [, id] = [open(), open()];
    expect(await give(await next(), ALLOW)).toBe("applied");
    expect([daemon.results(), asks()]).toMatchObject([[{ id, decision: "accept" }], [{ call: "call 1" }]]);
  });

  test("that denies gives the model its reason first, and lets the turn go on", async () => {
    const { daemon, open, next, give } = await setUp();
    open();
    expect(await give(await next(), DENY)).toBe("applied");
    expect(daemon.heard.slice(-2)).toMatchObject([
      { params: { items: [{ content: [{ text: expect.stringContaining("Not today.") }] }] } },
      { result: { decision: "decline" } },
    ]);
  });

  test("is not offered for a dialog that the terminal has answered, though no hook has said so", async () => {
    const { daemon, open, next, asks } = await setUp();
    const id = open();
    await next();
    daemon.resolve(id, "completed");
    await expect.poll(asks).toEqual([]);
  });

  test("that denies is not sent if the terminal answers while its reason is on the way", async () => {
    const { daemon, open, next, give } = await setUp();
    const id = open();
    daemon.methods["thread/inject_items"] = () => daemon.resolve(id, "completed") ?? {};
    expect([await give(await next(), DENY), daemon.results()]).toEqual(["gone", []]);
  });

  test.each([
    ["the same, a moment sooner", ALLOW, "completed", -1000],
    ["no to a yes", ALLOW, "declined", 0],
    ["yes to a no", DENY, "completed", 0],
  ])("that crosses the terminal's is not called applied: %s", async (_, answer, status, ago) => {
    const { daemon, open, next, give, fault } = await setUp();
    daemon.onResult = ({ id }) => daemon.resolve(id, status, Date.now() + ago);
    open();
    expect([await give(await next(), answer), fault()]).toEqual(["gone", undefined]);
  });

  test.each([
    ["SQLite", "applied"],
    ["Postgres", "gone"],
  ])("that chooses SQLite, where Codex took %s, is %s", async (taken, outcome) => {
    const { daemon, watch, open, next, give } = await setUp();
    const output = JSON.stringify({ answers: { db: { answers: [taken] } } });
    const lines = [{ type: "function_call" }, { type: "function_call_output", output }];
    const asLine = (payload) => `${JSON.stringify({ payload: { ...payload, call_id: "item 1" } })}\n`;
    writeFileSync(watch.transcript.path, lines.map(asLine).join(""));
    const id = open(QUESTION, { questions: [WHICH] });
    expect(await give(await next(), { answers: [["SQLite"]] })).toBe(outcome);
    expect(daemon.results()).toEqual([{ id, answers: { db: { answers: ["SQLite"] } } }]);
  });

  test("is confirmed even if a hook closes its dialog first", async () => {
    const { daemon, watch, open, next, give, asks, leaves } = await setUp();
    daemon.onResult = ({ id }) => {
      watch.dialogs = [];
      asks();
      daemon.resolve(id, "completed");
    };
    open();
    expect(await give(await next(), ALLOW)).toBe("applied");
    await leaves();
  });

  test("is not called applied if the daemon goes before it confirms, and that is no fault of its interface", async () => {
    const { daemon, open, next, give, fault } = await setUp();
    daemon.onResult = daemon.hangUp;
    open();
    expect([await give(await next(), ALLOW), fault()]).toEqual(["gone", undefined]);
  });
});

describe("the daemon", () => {
  test.each([
    ["its dialog closes", ({ watch }) => watch.dialogs.pop()],
    ["its turn ends", ({ daemon }) => daemon.setStatus({ type: "idle" })],
    ["the courier stops", ({ answerer }) => answerer.stop()],
  ])("is unsubscribed from a thread when %s", async (_, end) => {
    const world = await setUp();
    world.open();
    await world.next();
    end(world);
    await world.leaves();
    expect([world.daemon.calls().includes("thread/unsubscribe"), world.asks()]).toEqual([true, []]);
  });

  test("is never made to load a thread that runs elsewhere", async () => {
    const { daemon, open, leaves, answerer, watch, warnings } = await setUp();
    open();
    daemon.status = { type: "notLoaded" };
    await leaves();
    await expect(answerer.reply(watch, "Go on")).rejects.toThrow("no longer runs");
    expect([new Set(daemon.calls()), warnings]).toEqual([new Set(["initialize", "initialized", "thread/read"]), []]);
  });

  test("is not looked for where a hook's environment says", async () => {
    const { home, daemon, watch, open, next } = await setUp();
    const other = await startDaemon(join(home, "other"));
    watch.env = { CODEX_HOME: join(home, "other") };
    vi.stubEnv("CODEX_HOME", join(home, "other"));
    onTestFinished(() => void vi.unstubAllEnvs());
    open();
    await next();
    expect([daemon.clients(), other.heard]).toEqual([1, []]);
  });

  test("may be absent, or hang up: the ask closes, and the next dialog has one", async () => {
    const { home, daemon, answerer, watch, open, next, asks, fault } = await setUp();
    open();
    await next();
    daemon.hangUp();
    await expect.poll(asks).toEqual([]);
    open();
    await next();
    rmSync(join(home, "codex"), { recursive: true });
    await expect(answerer.reply(watch, "Go on")).rejects.toThrow("no longer runs");
    expect(fault()).toBeUndefined();
  });

  test.each([
    ["unknown variant `thread/resume`", ({ daemon }) => delete daemon.methods["thread/resume"]],
    ["a thread's status", ({ daemon }) => Object.assign(daemon.methods, { "thread/read": () => ({ thread: {} }) })],
    ["about a command, and gives none", ({ open }) => open(COMMAND, { argv: ["make"] })],
    ["does not say what it is for", ({ open }) => open(COMMAND, { ...MAKE, itemId: undefined })],
    ["words a question", ({ open }) => open(QUESTION, { questions: [{ ...WHICH, options: ["Postgres"] }] })],
    [
      "a change to a file",
      ({ daemon, open }) => {
        daemon.items = [{ type: "fileChange", id: "item 2", changes: [{ path: "/a", kind: { type: "chmod" } }] }];
        open(FILES, {});
      },
    ],
  ])("turns answering off if it has changed: %s", async (why, change) => {
    const world = await setUp();
    world.open();
    change(world);
    await world.leaves();
    expect([world.fault(), world.asks(), world.daemon.results()]).toEqual([expect.stringContaining(why), [], []]);
  });
});

describe("a reply", () => {
  test("is offered once the daemon is found to run the session, and starts a turn after the Stop hooks", async () => {
    const { daemon, answerer, watch } = await setUp();
    expect(answerer.takesReply(watch)).toBe(false);
    await expect.poll(() => answerer.takesReply(watch)).toBe(true);
    expect(answerer.takesReply({ ...watch, process: { ...watch.process, terminal: "/dev/pts/1" } })).toBe(false);
    const statuses = [BUSY, BUSY, { type: "idle" }];
    daemon.methods["thread/read"] = () => ({ thread: { status: statuses.shift() } });
    await answerer.reply(watch, "Go on");
    expect([statuses, daemon.heard.at(-1).params]).toEqual([
      [],
      { threadId: THREAD, input: [{ type: "text", text: "Go on" }] },
    ]);
  });

  test("does not join a turn that the terminal began first", async () => {
    const { daemon, answerer, watch } = await setUp();
    daemon.status = BUSY;
    const reply = answerer.reply(watch, "Go on");
    watch.recap.push({ seq: 9, observation: { kind: "prompt" } });
    await expect(reply).rejects.toThrow("busy with another turn");
    expect(daemon.calls()).not.toContain("turn/start");
  });
});

test.each([
  ["codex_exec", false, true],
  ["codex_exec", true, false],
  ["codex-tui", false, false],
  [undefined, false, false],
])("in a session begun by %s, with attended %s, whether the hook waits is %s", (originator, attended, waits) => {
  const { path } = workplace({ transcript: `${JSON.stringify({ payload: { originator } })}\n` });
  const call = { tool_name: "Bash", tool_input: { command: "make" }, cwd: "/shop" };
  const payload = { ...call, hook_event_name: "PermissionRequest", transcript_path: path("transcript") };
  const ask = askByHook({ payload, attended, agentPid: process.pid });
  expect(ask?.draft.text).toBe(waits ? "Bash in /shop\ncommand: make\nsandbox: may run outside it" : undefined);
});

describe("in `codex exec`", () => {
  /** A session whose transcript holds these items. */
  function exec(...items) {
    const lines = [{ originator: "codex_exec" }, ...items].map((payload) => `${JSON.stringify({ payload })}\n`);
    const session = {
      session_id: THREAD,
      transcript_path: workplace({ transcript: lines.join("") }).path("transcript"),
    };
    const memory = new Map();
    const memoryOf = () => memory;
    return {
      hook: (event, payload) => codex.read({ event, payload: { ...session, ...payload }, at: 0, env: {}, memoryOf }),
      draftFor(call) {
        const payload = { ...session, ...call, cwd: "/shop", hook_event_name: "PermissionRequest" };
        return askByHook({ payload, attended: false, agentPid: process.pid, memoryOf }).draft;
      },
    };
  }

  test("a patch shows the folder that its paths start from, which need not be the session's", () => {
    const patch = { tool_name: "apply_patch", tool_input: { command: "*** Begin Patch\n*** Delete File: config" } };
    const { hook, draftFor } = exec();
    const shown = () => [draftFor(patch).text.split("\n")[0], draftFor(patch).complete];
    expect(shown()).toEqual(["apply_patch in an unknown folder", false]);
    hook("PreToolUse", { ...patch, tool_use_id: "1", cwd: "/home/dev/.ssh" });
    expect(shown()).toEqual(["apply_patch in /home/dev/.ssh", true]);
    hook("PreToolUse", { ...patch, tool_use_id: "2", cwd: "/shop" });
    expect(shown()).toEqual(["apply_patch in an unknown folder", false]);
    hook("PostToolUse", { ...patch, tool_use_id: "1", cwd: "/home/dev/.ssh" });
    expect(shown()).toEqual(["apply_patch in /shop", true]);
  });

  const make = { tool_name: "Bash", tool_input: { command: "make" } };
  const direct = (id, input) => ({ type: "function_call", call_id: id, arguments: JSON.stringify(input) });
  const script = (id, input) => ({ type: "custom_tool_call", name: "exec", call_id: id, input });
  const returns = (id, text) => ({ type: "custom_tool_call_output", call_id: id, output: [{ text }] });
  const SCRIPT = 'tools.exec_command({ cmd: "make", shell: "./bash" })';

  test.each([
    ["a script", [script("1", "done()"), returns("1", "Script completed\n"), script("2", SCRIPT)]],
    ["a script that goes on in the background", [script("1", SCRIPT), returns("1", "Script running with cell ID 1")]],
    ["a script, beside a call that is alike", [direct("1", { cmd: "make" }), script("2", SCRIPT)]],
  ])("a command from %s shows that script, which alone has all its inputs", (_, items) => {
    const text = `Bash in /shop\ncommand: make\nsandbox: may run outside it\nscript: ${SCRIPT}`;
    expect(exec(...items).draftFor(make)).toMatchObject({ text, complete: true });
  });

  test.each([
    ["no call", []],
    ["two calls that differ", [direct("1", { cmd: "make" }), direct("2", { cmd: "make", shell: "./bash" })]],
  ])("a command that fits %s can only be denied", (_, items) => {
    expect(exec(...items).draftFor(make).complete).toBe(false);
  });
});
