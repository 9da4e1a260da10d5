import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shownOf } from "@agentbeacon/contract";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { saveConnection } from "../../../shared/client/src/connection.ts";
import { namesIn, readJson, writeJson } from "../../../shared/files/src/index.ts";
import { scratchFolder } from "../../../test/support/cli.ts";
import { DENIED } from "../src/agents/claude-answers.ts";
import { agentBeacon } from "../src/agents/opencode/plugin.ts";
import { type AskFile, askPath } from "../src/answering/ask-files.ts";
import { answeringFault } from "../src/answering/mode.ts";
import { acquireLock } from "../src/courier/lock.ts";
import { pathIn, pathOf } from "../src/paths.ts";
import { spoolFor } from "../src/spool/choose.ts";
import type { SpoolEntry } from "../src/spool/entry.ts";

/** The latest test's. This process holds its lock, so no courier empties it. */
let spool = null;
const spooled = () =>
  namesIn(pathIn(spool, "incoming")).map((name) => readJson<SpoolEntry>(pathIn(spool, "incoming", name)).observation);

const soon = (read) => expect.poll(read, { interval: 2, timeout: 10_000 });
const [ALLOW, DENY] = [{ decision: "allow" }, { decision: "deny" }];
const TAKEN = { data: true, response: { status: 200 } };
const MODEL = { providerID: "mock", modelID: "large" };
const options = (...labels) => labels.map((label) => ({ label }));

/** The plugin in a made-up OpenCode whose turn has begun. The test plays the courier. */
async function openCode({ answers = "all", change = (_client) => {} } = {}) {
  const [home, project] = [scratchFolder(), scratchFolder()];
  const connect = (mode) => saveConnection(home, { url: "http://127.0.0.1:9", token: "t", headers: {}, answers: mode });
  connect(answers);
  spool = spoolFor(home, {});
  onTestFinished(acquireLock(spool).release);
  const history = [
    { info: { role: "user", agent: "build", model: { providerID: "mock", modelID: "small" } } },
    { info: { role: "user", agent: "plan", model: { ...MODEL, variant: "high" } } },
    { info: { role: "assistant", agent: "compaction" } },
  ];
  const post = vi.fn(async (_): Promise<object> => TAKEN);
  const promptAsync = vi.fn(async (_) => ({ response: { status: 204 } }));
  const client = { _client: { post }, session: { promptAsync, messages: async () => ({ data: history }) } };
  change(client);
  const plugin = await agentBeacon({ node: "node", dist: home, home })({
    directory: project,
    worktree: project,
    client,
  });
  onTestFinished(() => plugin.dispose());

  const emit = (type, properties = {}) =>
    plugin.event({ event: { type, properties: { sessionID: "s", ...properties } } });
  const prompt = () => plugin["chat.message"]({ sessionID: "s" }, { parts: [{ text: "Build the shop" }] });
  const start = (callID, tool, args, sessionID = "s") =>
    plugin["tool.execute.before"]({ tool, sessionID, callID }, { args });
  const offers = () =>
    namesIn(pathIn(spool, "asks"))
      .filter((name) => name.endsWith(".ask"))
      .map((name) => readJson<AskFile>(pathIn(spool, "asks", name)).offer);
  const shown = (call) => offers().find((offer) => offer.call === call)?.content;
  const permit = (id, request) => emit("permission.asked", { id, tool: { callID: id }, ...request });
  const tap = (content, answer) => {
    const hash = createHash("sha256").update(shownOf(content)).digest("hex");
    writeJson(askPath(spool, content.id, "answer"), { hash, answer });
  };
  const outcomeOf = ({ id }) => (["applied", "gone"] as const).find((part) => existsSync(askPath(spool, id, part)));
  async function question(id, tool, asked) {
    await start(id, tool, {});
    await emit("question.asked", { id, tool: { callID: id }, questions: [asked] });
    return shown(id);
  }
  await prompt();
  return {
    ...{ home, project, plugin, post, promptAsync, connect, emit, prompt, start, permit, question },
    ...{ offers, shown, tap, outcomeOf },
    fault: () => answeringFault(home, "opencode")?.why,
    async bash(id, sessionID = "s") {
      await start(id, "bash", { command: "make" }, sessionID);
      await permit(id, { sessionID, permission: "bash", patterns: ["make"], metadata: { command: "make" } });
      return shown(id);
    },
    plan(text) {
      if (text) writeFileSync(join(project, "plan.md"), text);
      return question("q", "plan_exit", {
        question: "Plan at plan.md is complete. Build?",
        options: options("Yes", "No"),
      });
    },
    /** Resolves to how the ask ends. */
    async answer(content, answer) {
      tap(content, answer);
      await soon(() => outcomeOf(content)).toBeDefined();
      return outcomeOf(content);
    },
  };
}

const kinds = () => spooled().map(({ kind }) => kind);
const blocked = () => spooled().findLast(({ kind }) => kind === "blocked");

describe("a permission", () => {
  test("shows the tool, the folder and every input, and is allowed once", async () => {
    const { project, start, permit, shown, answer, post } = await openCode();
    await start("p", "bash", { command: "make", workdir: "/srv", description: "Build" });
    await permit("p", { permission: "bash", patterns: ["make"], metadata: { command: "make" } });
    const text = `bash in ${project}\ncommand: make\nworkdir: /srv`;
    expect(shown("p")).toMatchObject({ text, explanation: "Build", whole: true, deniable: true });
    expect(blocked().answerable).toBe(true);
    expect(await answer(shown("p"), ALLOW)).toBe("applied");
    expect(post.mock.calls).toEqual([[{ url: "/permission/p/reply", body: { reply: "once" } }]]);
  });

  test("shows the diff, and what OpenCode says beyond the inputs", async () => {
    const { start, permit, shown } = await openCode();
    await start("p", "write", { filePath: "a", content: "new" });
    await permit("p", { permission: "edit", patterns: ["a"], metadata: { filepath: "/b/a", diff: "-old\n+new" } });
    expect(shown("p").text).toMatch(/content: new\n\nIt needs edit "a"\nfilepath: "\/b\/a"\n\n-old\n\+new$/);
  });

  test.each([
    ["its call was not seen", [], { permission: "bash" }],
    ["two calls have its id", ["bash", "bash"], { permission: "bash" }],
    ["it is for another tool than its call's", ["execute"], { permission: "shop_refund", patterns: ["*"] }],
    ["an edit has no diff", ["edit"], { permission: "edit", patterns: ["a"] }],
  ])("can only be denied when %s", async (_, tools, request) => {
    const { start, permit, shown, answer, post } = await openCode();
    for (const tool of tools) await start("p", tool, {});
    await permit("p", request);
    expect(shown("p")).toMatchObject({ whole: false, deniable: true });
    expect(await answer(shown("p"), ALLOW)).toBe("gone");
    expect(post).not.toHaveBeenCalled();
  });

  test("is denied with a message, though the person gave none", async () => {
    const { bash, answer, post } = await openCode();
    await answer(await bash("p"), DENY);
    expect(post.mock.lastCall[0].body).toEqual({ reply: "reject", message: DENIED });
  });

  test("has no Deny while another is open, and a new ask each time that changes", async () => {
    const { bash, shown, outcomeOf, emit } = await openCode();
    const first = await bash("p");
    await bash("other");
    const second = shown("p");
    expect([outcomeOf(first), second.deniable, shown("other").deniable]).toEqual(["gone", false, false]);
    await emit("permission.replied", { requestID: "other", reply: "once" });
    expect([outcomeOf(second), shown("p").deniable, shown("other")]).toEqual(["gone", true, undefined]);
  });

  test("is not denied when another opens while the denial is on its way", async () => {
    const { bash, tap, shown, answer, outcomeOf, post } = await openCode();
    const first = await bash("p");
    tap(first, DENY);
    await bash("other");
    await answer(shown("other"), ALLOW);
    expect(outcomeOf(first)).toBe("gone");
    expect(post.mock.calls).toEqual([[{ url: "/permission/other/reply", body: { reply: "once" } }]]);
  });

  test("counts one that was asked before answering was turned on, but none of an interrupted turn", async () => {
    const { bash, connect, emit, prompt } = await openCode({ answers: "off" });
    await bash("early");
    connect("dialogs");
    expect((await bash("p")).deniable).toBe(false);
    await emit("session.idle");
    await prompt();
    expect((await bash("next")).deniable).toBe(true);
  });

  test("of a subagent is its parent's session's, and can be denied beside the parent's", async () => {
    const { bash, emit, offers } = await openCode();
    await emit("session.created", { sessionID: "child", info: { parentID: "s" } });
    await bash("p");
    expect((await bash("c", "child")).deniable).toBe(true);
    expect(offers()).toContainEqual(expect.objectContaining({ sessionId: "s", actor: "child", call: "c" }));
  });

  test("is applied though OpenCode tells of the answer before it confirms it", async () => {
    const { bash, emit, answer, post } = await openCode();
    post.mockImplementation(() => emit("permission.replied", { requestID: "p", reply: "once" }).then(() => TAKEN));
    expect(await answer(await bash("p"), ALLOW)).toBe("applied");
  });

  test("is gone, with no fault, when the terminal was first", async () => {
    const { bash, answer, post, fault } = await openCode();
    post.mockResolvedValue({ error: { requestID: "p" }, response: { status: 404 } });
    expect(await answer(await bash("p"), ALLOW)).toBe("gone");
    expect(fault()).toBeUndefined();
  });

  test("of `opencode run` is not offered", async () => {
    const { bash, emit } = await openCode();
    await emit("session.updated", { info: { permission: [{ permission: "question", action: "deny" }] } });
    expect([await bash("p"), blocked().answerable]).toEqual([undefined, undefined]);
  });

  test("under `agentbeacon run` is the run's", async () => {
    const run = join(scratchFolder(), "run.json");
    writeJson(run, { agent: "opencode", sessionId: "nightly", journal: `${run}l` });
    vi.stubEnv("AGENTBEACON_RUN", run);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { bash, offers } = await openCode();
    await bash("p");
    expect([blocked(), ...offers()]).toMatchObject([{ sessionId: "nightly" }, { sessionId: "nightly" }]);
  });
});

describe("a question", () => {
  const asked = { question: "Plan at plan.md is complete. Build?", multiple: true, options: options("Yes", "No") };

  test("is no plan for sounding like one, and takes several options or a denial", async () => {
    const { question, answer, post } = await openCode();
    await answer(await question("q", "question", asked), { answers: [["Yes", "No"]] });
    await answer(await question("r", "question", asked), { ...DENY, message: "Decide yourself" });
    expect(post.mock.calls.flat()).toEqual([
      { url: "/question/q/reply", body: { answers: [["Yes", "No"]] } },
      { url: "/question/r/reply", body: { answers: [[`${DENIED} They say: Decide yourself`]] } },
    ]);
  });

  test("that was not shown whole cannot be given a yes as the reason for a denial", async () => {
    const { question, answer, post } = await openCode();
    const cut = await question("q", "question", { ...asked, question: "Drop it? ".repeat(2000) });
    expect([cut.whole, await answer(cut, { ...DENY, message: "Yes" })]).toEqual([false, "applied"]);
    expect(post.mock.lastCall[0].body).toEqual({ answers: [[`${DENIED} They say: Yes`]] });
  });

  test("of another tool has no Deny, which that tool could take for a yes", async () => {
    const { question } = await openCode();
    expect(await question("q", "deploy", asked)).toMatchObject({ whole: true, deniable: false });
  });

  test("of an unknown tool, which may be a plan, is not answerable", async () => {
    const { emit, offers } = await openCode();
    await emit("question.asked", { id: "q", questions: [asked] });
    expect([offers(), blocked().answerable]).toEqual([[], undefined]);
  });
});

describe("a plan", () => {
  test("that has changed since it was shown is not approved, but shown again", async () => {
    const { plan, project, answer, shown, post } = await openCode();
    const first = await plan("Tidy up.");
    writeFileSync(join(project, "plan.md"), "Delete it all.");
    expect(await answer(first, ALLOW)).toBe("gone");
    expect(post).not.toHaveBeenCalled();
    expect(shown("q").text).toContain("Delete it all.");
  });

  test("without its file can only be denied", async () => {
    const { plan } = await openCode();
    expect(await plan(undefined)).toMatchObject({ kind: "plan", whole: false, deniable: true });
  });

  test("is denied by No. The reason begins the next turn, with no success in between", async () => {
    const { plan, answer, emit, prompt, post, promptAsync } = await openCode();
    await answer(await plan("Tidy up."), { ...DENY, message: "Add tests" });
    expect(post.mock.lastCall[0].body).toEqual({ answers: [["No"]] });
    await emit("session.idle");
    const parts = [{ text: expect.stringContaining("Add tests"), synthetic: true }];
    await soon(() => promptAsync.mock.lastCall).toMatchObject([{ body: { agent: "plan", parts } }]);
    await prompt();
    expect(kinds()).not.toContain("turn_ended");
  });

  test("whose denial begins no turn has the end of its own reported", async () => {
    const { plan, answer, emit, promptAsync } = await openCode();
    promptAsync.mockRejectedValue(new Error("closed"));
    await answer(await plan("Tidy up."), DENY);
    await emit("session.idle");
    await soon(kinds).toContain("turn_ended");
  });
});

describe("a reply", () => {
  const inboxes = (home) => namesIn(pathOf(home, "inboxes"));
  const send = (home) => writeJson(pathOf(home, "inboxes", `${inboxes(home)[0]}/reply.json`), { text: "Go on" });

  test("keeps the session's agent and model, and its inbox closes with OpenCode", async () => {
    const { home, emit, plugin, promptAsync } = await openCode();
    await emit("session.idle");
    send(home);
    const body = { agent: "plan", model: MODEL, variant: "high", parts: [{ type: "text", text: "Go on" }] };
    await soon(() => promptAsync.mock.calls).toEqual([[{ path: { id: "s" }, body }]]);
    await plugin.dispose();
    expect(inboxes(home)).toEqual([]);
  });

  test("is not sent when the session's agent is not known", async () => {
    const change = (client) => Object.assign(client.session, { messages: async () => ({ data: { items: [] } }) });
    const { home, emit, promptAsync, fault } = await openCode({ change });
    await emit("session.idle");
    send(home);
    await soon(fault).toContain("agent");
    expect(promptAsync).not.toHaveBeenCalled();
  });

  test("has no inbox while only dialogs may be answered", async () => {
    const { home, emit } = await openCode({ answers: "dialogs" });
    await emit("session.idle");
    expect(inboxes(home)).toEqual([]);
  });
});

describe("when OpenCode's interface has changed", () => {
  test.each([
    ["a page in place of a confirmation", async () => ({ data: "<html>", response: { status: 200 } })],
    ["a route that is not there", async () => ({ error: "Not Found", response: { status: 404 } })],
    ["a body that is refused", async () => ({ error: {}, response: { status: 400 } })],
    ["a call that throws", () => Promise.reject(new TypeError("no url"))],
  ])("%s is not called applied, and turns answering off but not detection", async (_, reply) => {
    const { bash, answer, post, fault } = await openCode();
    post.mockImplementation(reply);
    expect(await answer(await bash("p"), ALLOW)).toBe("gone");
    expect(fault()).toContain("the answer to a dialog");
    expect([await bash("next"), blocked().call, blocked().answerable]).toEqual([undefined, "next", undefined]);
  });

  test("a client without the private member offers nothing", async () => {
    const { home, bash, fault } = await openCode({ change: (client) => delete client._client });
    expect([await bash("p"), blocked().answerable]).toEqual([undefined, undefined]);
    expect(fault()).toContain("_client.post");
    expect(readFileSync(pathOf(home, "log"), "utf8")).toContain("answering is off for opencode");
  });

  test("a plan with other options is reported, and not offered", async () => {
    const { question, fault } = await openCode();
    const asked = { question: "Plan at plan.md is complete.", options: options("Build", "Stay") };
    expect([await question("q", "plan_exit", asked), blocked().call]).toEqual([undefined, "q"]);
    expect(fault()).toContain("plan");
  });
});

test("with answering off, the plugin calls nothing and leaves no file for it", async () => {
  const { home, bash, emit, fault } = await openCode({ answers: "off", change: (client) => delete client._client });
  expect([await bash("p"), blocked().answerable]).toEqual([undefined, undefined]);
  await emit("session.idle");
  expect([namesIn(pathOf(home, "inboxes")), fault()]).toEqual([[], undefined]);
});

test("an open ask and an inbox keep no process alive", async () => {
  const { bash, emit, prompt } = await openCode();
  const holding = () => process.getActiveResourcesInfo().filter((name) => /Timeout|FSEvent/.test(name));
  const before = holding();
  await emit("session.idle");
  await prompt();
  expect(await bash("p")).toBeDefined();
  expect(holding()).toEqual(before);
});
