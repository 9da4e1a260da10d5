import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";

test("the demo says that it is one, shows every status, and leaves nothing behind", async () => {
  const folder = scratchFolder();
  const env = { HOME: folder, TMPDIR: folder, TSX_DISABLE_CACHE: "1" };
  const demo = spawn(process.execPath, ["--import", "tsx", "tools/demo/main.ts", "--no-simulator"], { env });
  const exited = once(demo, "exit");
  onTestFinished(() => void demo.kill());
  let output = "";
  for (const stream of [demo.stdout, demo.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  await expect.poll(() => output, { timeout: 55_000 }).toContain("Ctrl-C");

  const [, url, code] = /(http:\S+)\/#\/login\/(\S+)/.exec(output);
  const login = await fetch(`${url}/api/v1/login`, { method: "POST", body: JSON.stringify({ code }) });
  expect((await login.json()).notice).toContain("This is a demo");
  const headers = { cookie: login.headers.get("set-cookie").split(";")[0] };
  const statuses = async () =>
    (await (await fetch(`${url}/api/v1/sessions`, { headers })).json()).sessions.map(({ status }) => status);
  await expect.poll(statuses).toEqual(["needs_attention", "failed", "completed", "working", "working", "waiting"]);

  demo.kill("SIGINT");
  expect(await exited).toEqual([0, null]);
  expect(readdirSync(folder)).toEqual([]);
}, 120_000);
