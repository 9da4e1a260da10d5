// The seven rules of docs/adr/0002-answering.md, through the installed hook, a real courier and a real gateway.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { saveConnection } from "../../../../shared/client/src/connection.ts";
import { unlessGone } from "../../../../shared/files/src/index.ts";
import { answerer } from "../../../../test/support/answering.ts";
import { cli, scratchFolder } from "../../../../test/support/cli.ts";
import { startGateway } from "../../../../test/support/gateway.ts";
import { openInbox } from "../../src/answering/inbox.ts";
import { savedGatewayOf } from "../../src/answering/mode.ts";
import { spoolFor } from "../../src/spool/choose.ts";
import { bash, event, launchedMachine, QUIET } from "../support/launched.ts";
import { killCouriers } from "../support/workstation.ts";

const ALLOW = { decision: "allow" };
const decisionOf = ({ stdout }) => JSON.parse(stdout).hookSpecificOutput.decision;

/** Stands between a machine and its gateway. `change` may rewrite each piece of the event stream. */
async function startGoBetween(gateway, change = (piece) => piece) {
  const paths = [];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const path = request.url.replace(/^http:\/\/[^/]+/, "");
    paths.push(path);
    const stop = new AbortController();
    response.on("close", () => stop.abort());
    const init = { method, headers: { authorization: headers.authorization }, signal: stop.signal };
    try {
      const answer = await fetch(gateway.url + path, { ...init, body: (await text(request)) || undefined });
      response.writeHead(answer.status);
      for await (const piece of answer.body) response.write(change(Buffer.from(piece).toString()));
      response.end();
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, token: gateway.token, paths };
}

async function startAnswering({ settings = {}, change = undefined, mode = "dialogs" } = {}) {
  const gateway = await startGateway(settings);
  const machine = launchedMachine();
  const via = change ? await startGoBetween(gateway, change) : gateway;
  const [phone] = await Promise.all([answerer(gateway), machine.connect(via, "claude-code", "--answers", mode)]);
  await machine.hook(event("UserPromptSubmit", { prompt: "Migrate" }));
  return {
    gateway,
    machine,
    phone,
    /** Opens a dialog. `hook` resolves when its hook exits. */
    async dialog(command = "npm run migrate", env = {}) {
      const hook = machine.hook(bash("PermissionRequest", command), env);
      return { hook, ask: await phone.next() };
    },
    /** What Claude Code says of its own screen. */
    setStatus(status) {
      const folder = join(machine.userHome, ".claude/sessions");
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `${process.pid}.json`), JSON.stringify({ status, statusUpdatedAt: Date.now() }));
    },
    shows: (session) => expect.poll(gateway.sessions).toMatchObject([session]),
  };
}

describe("1. an agent cannot approve itself", () => {
  test("a machine's token neither reads an ask, nor answers it, nor makes a token or a login that may", async () => {
    const { gateway, machine, phone, dialog } = await startAnswering();
    const { ask } = await dialog();
    const wish = { name: "mine", history: true, answer: true, rights: ["answer"] };
    const minted = (await gateway.call("/api/v1/tokens", { body: wish })).body.token;
    const { code } = (await gateway.call("/api/v1/login-links", { body: { ...wish, name: "page" } })).body;
    const login = await gateway.call("/api/v1/login", { body: { code }, token: null });
    const cookie = /agentbeacon=([\w-]+)/.exec(login.headers.get("set-cookie"))[1];
    for (const token of [gateway.token, minted, cookie]) {
      expect((await gateway.call(`/api/v1/asks/${ask.id}`, { token })).status).toBe(403);
      expect((await gateway.call(`/api/v1/asks/${ask.id}/answer`, { token, body: ALLOW })).status).toBe(403);
    }
    expect((await gateway.call("/api/v1/tokens", { body: { name: "phone" } })).status).toBe(409);
    expect((await machine.run("open", "--answer")).stderr).toContain("only on the gateway's own machine");
    expect((await machine.run("connect", gateway.url, "--token", phone.token, "--yes")).stderr).toContain(
      "a viewer token",
    );
    expect((await cli(["token", "add", "CI", "--answer"], { env: gateway.env })).stderr).toContain("needs --viewer");
    expect(await phone.read(ask.id)).toMatchObject({ state: "open" });
  });
});

describe("2. the terminal always works", () => {
  test("no hook waits where that would hide or delay its dialog", async () => {
    const { gateway, machine } = await startAnswering();
    const dialogs = [
      [{ agent_id: "helper" }, {}],
      [{}, { CLAUDE_CODE_ENTRYPOINT: "claude-vscode" }],
      [{}, { CLAUDE_CODE_SESSION_ATTENDED: "0" }],
    ];
    for (const [index, [fields, env]] of dialogs.entries())
      expect(
        await machine.hook(bash("PermissionRequest", "make", { session_id: `d${index}`, ...fields }), env),
      ).toEqual(QUIET);
    const asking = async () => (await gateway.sessions()).filter(({ status }) => status === "needs_attention");
    await expect.poll(asking).toMatchObject(dialogs.map(() => ({ ask: null })));
  });

  test("a waiting hook leaves in silence when the terminal answers, even with the gateway away", async () => {
    const { gateway, machine, phone, dialog, setStatus } = await startAnswering();
    setStatus("waiting");
    const first = await dialog();
    setStatus("busy");
    expect(await first.hook).toEqual(QUIET);
    await phone.becomes(first.ask.id, "gone");

    setStatus("waiting");
    const second = await dialog("npm test");
    await gateway.stop();
    await machine.hook(bash("PostToolUse", "npm test"));
    expect(await second.hook).toEqual(QUIET);
  });

  test("if dialogs no longer show while a hook waits, answering turns itself off, and they are still reported", async () => {
    const { machine, setStatus, shows } = await startAnswering();
    setStatus("busy");
    const hooks = ["a", "b", "c"].map((name) => machine.hook(bash("PermissionRequest", `make ${name}`)));
    expect(await Promise.all(hooks)).toEqual([QUIET, QUIET, QUIET]);
    const { state, detail } = (await machine.doctor()).answering;
    expect([state, detail]).toEqual(["warning", expect.stringContaining("turned itself off for claude-code")]);
    setStatus("waiting");
    expect(await machine.hook(bash("PermissionRequest", "make d"))).toEqual(QUIET);
    await shows({ status: "needs_attention", message: "Bash: make d", ask: null });
  });

  test("no hook waits in a Claude Code that is too old to say what its screen shows", async () => {
    const gateway = await startGateway();
    const machine = launchedMachine();
    writeFileSync(join(machine.bin, "claude"), "#!/bin/sh\necho 2.1.200");
    expect(await machine.connect(gateway, "claude-code", "--answers", "dialogs")).toContain("from version 2.1.358");
    expect(await machine.hook(bash("PermissionRequest", "make"))).toEqual(QUIET);
  });

  test("with answering off, the settings are as they were, and no hook waits", async () => {
    const gateway = await startGateway();
    const machine = launchedMachine();
    const claude = join(machine.userHome, ".claude");
    const installed = () => [readFileSync(join(claude, "settings.json"), "utf8"), readdirSync(claude)];
    await machine.connect(gateway);
    const before = installed();
    await machine.connect(gateway, "claude-code", "--answers", "all");
    expect(await machine.connect(gateway)).toContain("Answering is on");
    expect(await machine.doctor()).toMatchObject({ answering: { state: "ok" }, "claude-code": { state: "warning" } });
    await machine.connect(gateway, "claude-code", "--answers", "off");
    expect(installed()).toEqual(before);
    expect(await machine.hook(bash("PermissionRequest", "make"))).toEqual(QUIET);
    expect((await machine.run("run", "--ask", "--", "true")).stderr).toContain("answering is off on this machine");
  });
});

describe("3. an answer fits one dialog", () => {
  test("a late or repeated answer does nothing, also to an identical later dialog", async () => {
    const { machine, phone, dialog } = await startAnswering();
    const first = await dialog();
    await phone.answer(first.ask.id, ALLOW);
    expect(decisionOf(await first.hook)).toEqual({ behavior: "allow" });
    const second = await dialog();
    expect((await phone.answer(first.ask.id, ALLOW)).status).toBe(409);

    // The terminal's answer went unseen, and the same dialog is there again.
    const hook = machine.hook(bash("PermissionRequest", "npm run migrate"));
    expect(await second.hook).toEqual(QUIET);
    await phone.becomes(second.ask.id, "gone");
    expect((await phone.answer(second.ask.id, ALLOW)).status).toBe(409);
    await phone.answer((await phone.next()).id, { decision: "deny", message: "Not now." });
    expect(decisionOf(await hook)).toEqual({ behavior: "deny", message: "Not now." });
  });

  test("an answer to another text than the work machine's is not applied", async () => {
    const change = (piece) => piece.replace(/"hash":"\w/, '"hash":"x');
    const { phone, dialog, shows, machine } = await startAnswering({ change });
    const { ask, hook } = await dialog();
    await phone.answer(ask.id, ALLOW);
    expect(await hook).toEqual(QUIET);
    await phone.becomes(ask.id, "gone");
    await shows({ status: "needs_attention" });
    expect(machine.log()).toContain("another text");
  });
});

describe("4. only what was shown whole is allowed", () => {
  test("a masked command takes only a denial, whatever a gateway sends", async () => {
    const change = (piece) => piece.replace('{"decision":"deny"}', '{"decision":"allow"}');
    const { phone, dialog } = await startAnswering({ change });
    const { ask, hook } = await dialog("deploy --password hunter2hunter2");
    expect(ask).toMatchObject({ whole: false, takes: ["deny"], text: expect.not.stringContaining("hunter2") });
    expect((await phone.answer(ask.id, ALLOW)).status).toBe(400);
    expect((await phone.answer(ask.id, { decision: "deny" })).status).toBe(200);
    expect(await hook).toEqual(QUIET);

    const withheld = await dialog("make", { AGENTBEACON_SEND_TEXT: "off" });
    expect(withheld.ask).toMatchObject({ whole: false, text: "", takes: ["deny"] });
  });
});

describe("5. allowed is said only when the work machine confirms it", () => {
  test("an answer that has not arrived stays sent, through restarts of the gateway and the courier", async () => {
    let isLost = true;
    const change = (piece) => (isLost && piece.includes("event: answer") ? "" : piece);
    const { gateway, machine, phone, dialog } = await startAnswering({ change });
    const { ask, hook } = await dialog();
    expect((await phone.answer(ask.id, ALLOW)).body.ask.state).toBe("sent");
    await gateway.stop("SIGKILL");
    killCouriers(machine.home);
    isLost = false;
    await gateway.start();
    expect(decisionOf(await hook)).toEqual({ behavior: "allow" });
    await phone.becomes(ask.id, "applied");
    const said = (await gateway.history({ type: "answer" })).map(({ detail }) => detail);
    expect(said).toEqual(["Allow from phone.", "Allowed by phone."]);
  });

  test("an answer that the agent ignores is not applied, its dialog stays on the board, and answering turns off", async () => {
    const { machine, phone, dialog, setStatus, shows } = await startAnswering();
    setStatus("waiting");
    const taken = await dialog("make");
    await phone.answer(taken.ask.id, ALLOW);
    await taken.hook;
    setStatus("busy");
    await phone.becomes(taken.ask.id, "applied");
    await shows({ status: "working" });

    setStatus("waiting");
    const ignored = await dialog();
    await phone.answer(ignored.ask.id, ALLOW);
    await phone.becomes(ignored.ask.id, "gone");
    await shows({ status: "needs_attention", ask: null });
    expect((await machine.doctor()).answering.detail).toContain("stayed open");
  });

  test("a hook whose outermost shell was ended takes no answer", async () => {
    const { machine, phone, shows } = await startAnswering();
    const shell = spawn("/bin/sh", ["-c", machine.command("PermissionRequest")], { env: machine.env });
    shell.stdin.end(JSON.stringify(bash("PermissionRequest", "make")));
    const printed = text(shell.stdout);
    const { id } = await phone.next();
    shell.kill();
    await once(shell, "exit");
    await phone.answer(id, ALLOW);
    expect(await printed).toBe("");
    await phone.becomes(id, "gone");
    await shows({ status: "needs_attention" });
  });

  test("a reply is applied only by the prompt that it becomes", async () => {
    const { machine, phone } = await startAnswering({ mode: "all" });
    const prompts = { "No, keep it": "Typed at the terminal", "Go on, then": "Go on, then" };
    const submit = (reply) => machine.hook(event("UserPromptSubmit", { prompt: prompts[reply] }));
    onTestFinished(openInbox(machine.home, { agent: "claude-code", sessionId: "s1" }, submit, expect.fail));
    for (const [text, prompt] of Object.entries(prompts)) {
      await machine.hook(event("Stop", { last_assistant_message: "Shall I drop the table?" }));
      const { id } = await phone.next("reply");
      await phone.answer(id, { text });
      await phone.becomes(id, text === prompt ? "applied" : "gone");
    }
  });
});

describe("6. answers come only from the saved connection", () => {
  test("a gateway or a spool that an environment names is offered no ask", async () => {
    const { gateway, machine } = await startAnswering();
    const other = await startGoBetween(gateway);
    const named = { AGENTBEACON_URL: other.url };
    expect(await machine.hook(bash("PermissionRequest", "make", { session_id: "s2" }), named)).toEqual(QUIET);
    await expect.poll(() => other.paths).toContain("/api/v1/observations");
    expect(new Set(other.paths)).toEqual(new Set(["/api/v1/observations"]));

    const runFile = join(scratchFolder(), "run.json");
    const run = { agent: "claude-code", sessionId: "s3", spoolFolder: join(scratchFolder(), "forged-saved") };
    writeFileSync(runFile, JSON.stringify(run));
    onTestFinished(() => killCouriers(run.spoolFolder));
    expect(await machine.hook(bash("PermissionRequest", "make"), { AGENTBEACON_RUN: runFile })).toEqual(QUIET);
  });

  test("the link goes by the proxy that `connect` saved, whatever a hook's environment names", () => {
    const home = scratchFolder();
    const saved = { url: "https://beacon.example", token: "t", headers: {}, answers: "all" as const };
    for (const way of [undefined, { HTTPS_PROXY: "http://office.example" }]) {
      saveConnection(home, { ...saved, way });
      expect(savedGatewayOf(spoolFor(home, {})).target.proxyVariables).toEqual(way ?? {});
    }
  });

  test("the courier listens on no port, and takes no answer once this machine has turned answering off", async () => {
    const { machine, phone, dialog } = await startAnswering();
    const { ask, hook } = await dialog();
    const proc = `/proc/${machine.courier()}`;
    const files = readdirSync(`${proc}/fd`).flatMap((fd) => unlessGone(() => readlinkSync(`${proc}/fd/${fd}`)) ?? []);
    const listening = ["tcp", "tcp6"]
      .flatMap((table) => unlessGone(() => readFileSync(`${proc}/net/${table}`, "utf8").split("\n")) ?? [])
      .map((line) => line.trim().split(/\s+/))
      .flatMap((columns) => (columns[3] === "0A" ? `socket:[${columns[9]}]` : []));
    expect(files.filter((file) => listening.includes(file))).toEqual([]);

    // A gateway that refuses this machine cannot keep it from turning answering off.
    expect(await machine.run("connect", "--token", "wrong", "--answers", "off")).toMatchObject({ code: 1 });
    await phone.answer(ask.id, ALLOW);
    expect(await hook).toEqual(QUIET);
    await phone.becomes(ask.id, "gone");
  });
});

describe("7. a button's secret works once", () => {
  test("for one decision on one ask, and it goes only to the webhook", async () => {
    const settings = { PUBLIC_URL: "https://beacon.example", WEBHOOK_ANSWERS: "on", LOG_LEVEL: "debug" };
    const { gateway, phone, dialog } = await startAnswering({ settings });
    const subscriber = await gateway.subscribe();
    const { ask, hook } = await dialog();
    await expect.poll(() => gateway.webhook.alerts).toHaveLength(1);
    const [allow, deny] = gateway.webhook.alerts[0].actions.map(({ url }) => new URL(url).pathname);
    const press = async (path, method = "POST") => (await gateway.call(path, { method, token: null })).status;

    expect(await press(allow, "GET")).toBe(405);
    expect(await press(deny.replace("deny-", "allow-"))).toBe(404);
    const logs = [await gateway.stop()];
    await gateway.start({ WEBHOOK_ANSWERS: "off" });
    expect(await press(allow)).toBe(403);
    logs.push(await gateway.stop());
    await gateway.start();
    await phone.next();

    expect(await press(allow)).toBe(200);
    expect(decisionOf(await hook)).toEqual({ behavior: "allow" });
    const later = await dialog();
    expect([await press(allow), await press(deny)]).toEqual([409, 409]);
    expect(await phone.read(later.ask.id)).toMatchObject({ state: "open" });

    const health = (await gateway.call("/api/v1/health")).body;
    const seen = [
      subscriber.messages,
      health,
      await gateway.history(),
      await phone.read(ask.id),
      logs,
      await gateway.stop(),
    ];
    for (const path of [allow, deny]) expect(JSON.stringify(seen)).not.toContain(path.slice(-32));
  });

  test("without WEBHOOK_ANSWERS there is none", async () => {
    const { gateway, dialog } = await startAnswering({ settings: { PUBLIC_URL: "https://beacon.example" } });
    await dialog();
    await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ actions: [{ action: "acknowledge" }] }]);
  });
});
