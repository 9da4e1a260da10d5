import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import WebSocket from "ws";
import { scratchFolder } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";

/** The little that the tests need of a browser. Playwright drives only its own builds of these two. */
export interface Browser {
  go(url: string): Promise<unknown>;
  /** The value of an expression in the page, by way of JSON. */
  evaluate(expression: string): Promise<unknown>;
  /** A click of the mouse, as the browser's own input. */
  click(x: number, y: number): Promise<unknown>;
}

const mouseClick = (x: number, y: number) => [
  {
    type: "pointer",
    id: "mouse",
    actions: [
      { type: "pointerMove", x, y },
      { type: "pointerDown", button: 0 },
      { type: "pointerUp", button: 0 },
    ],
  },
];

/** Starts a program with a scratch HOME and no desktop. It and its children are killed when the test ends. */
function start([program, ...args]: string[], env = {}) {
  const alone = {
    PATH: "/usr/bin:/bin",
    HOME: scratchFolder(),
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
  };
  const child = spawn(program, args, { env: { ...alone, ...env }, detached: true });
  const ended = once(child, "exit");
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid, "SIGTERM");
    await ended;
  });
  return child;
}

async function firstMatch(output, pattern: RegExp): Promise<string> {
  let said = "";
  for await (const line of createInterface(output)) {
    said += `${line}\n`;
    const found = line.match(pattern)?.[0];
    if (found) return output.resume() && found;
  }
  throw new Error(`the program ended, after saying:\n${said}`);
}

/** Debian's Firefox, by WebDriver BiDi, which it speaks itself. It takes any certificate. */
export async function startFirefox(): Promise<Browser> {
  // Firefox calls its maker's services at every start. This proxy takes all but loopback, and refuses it.
  const deadEnd = createServer((_, response) => response.writeHead(403).end());
  await once(deadEnd.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void deadEnd.close().closeAllConnections());
  const preferences = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": deadEnd.address().port,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": deadEnd.address().port,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
    "network.dns.disabled": true,
  };
  const profile = scratchFolder();
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));

  const port = String(await freePort());
  const child = start([
    "firefox-esr",
    "--headless",
    "--no-remote",
    "--profile",
    profile,
    "--remote-debugging-port",
    port,
  ]);
  child.stdout.resume();
  const socket = new WebSocket(`${await firstMatch(child.stderr, /ws:\/\/\S+/)}/session`);
  await once(socket, "open");
  onTestFinished(() => socket.terminate());
  let lastId = 0;
  async function call(method: string, params: object) {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [data] of on(socket, "message", { close: ["close"] })) {
      const answer = JSON.parse(data);
      if (answer.id !== id) continue;
      if (answer.type === "error") throw new Error(`${method}: ${answer.message}`);
      return answer.result;
    }
    throw new Error("Firefox has closed");
  }
  await call("session.new", { capabilities: { alwaysMatch: { acceptInsecureCerts: true } } });
  const { context } = await call("browsingContext.create", { type: "tab" });
  return {
    go: (url) => call("browsingContext.navigate", { context, url, wait: "complete" }),
    async evaluate(code) {
      const expression = `JSON.stringify(${code})`;
      const answer = await call("script.evaluate", { expression, target: { context }, awaitPromise: false });
      if (answer.type === "exception") throw new Error(answer.exceptionDetails.text);
      return JSON.parse(answer.result.value);
    },
    click: (x, y) => call("input.performActions", { context, actions: mouseClick(x, y) }),
  };
}

/** WebKitGTK's MiniBrowser on a screen of its own, by classic WebDriver. */
export async function startWebKit(): Promise<Browser> {
  const screen = start(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x1024x24"]);
  screen.stderr.resume();
  const DISPLAY = `:${await firstMatch(screen.stdout, /^\d+$/)}`;
  const port = await freePort();
  const driver = start(["WebKitWebDriver", "--host=127.0.0.1", `--port=${port}`], {
    DISPLAY,
    WEBKIT_DISABLE_COMPOSITING_MODE: "1",
  });
  for (const output of [driver.stdout, driver.stderr]) output.resume();
  async function call(path: string, body?: object) {
    const response = await fetch(
      `http://127.0.0.1:${port}/${path}`,
      body && { method: "POST", body: JSON.stringify(body) },
    );
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error} ${value.message}`);
    return value;
  }
  await expect.poll(() => call("status")).toMatchObject({ ready: true });
  const session = `session/${(await call("session", { capabilities: {} })).sessionId}`;
  return {
    go: (url) => call(`${session}/url`, { url }),
    evaluate: (code) => call(`${session}/execute/sync`, { script: `return ${code}`, args: [] }),
    click: (x, y) => call(`${session}/actions`, { actions: mouseClick(x, y) }),
  };
}
