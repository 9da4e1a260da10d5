import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startGateway } from "../../../../test/support/gateway.ts";
import { EXIT } from "../../src/run/verdict.ts";
import { scriptFile, workShell } from "./support/shell.ts";

const page = (name) => readFileSync(new URL(`../../../../docs/${name}`, import.meta.url), "utf8");

test("the documented ticket script moves only the ticket that got its verdict", async () => {
  const gateway = await startGateway();
  const shell = workShell(gateway.machineEnv());
  writeFileSync(join(shell.folder, "tickets.sh"), /```sh\n(#!\/bin\/sh\n.*?)```/s.exec(page("run.md"))[1]);
  mkdirSync(join(shell.folder, "tickets"));
  writeFileSync(join(shell.folder, "tickets/shop 1.md"), "hard");
  writeFileSync(join(shell.folder, "tickets/shop 2.md"), "easy");
  const claude = ["grep -q easy && agentbeacon report completed >&2", 'cat "$RECORDINGS/claude-success.json"'];
  const { stdout } = await shell.run(`${scriptFile("claude", ...claude)}sh tickets.sh`);
  expect(stdout).toBe("shop 1 stays open: exit code 72\n");
  expect(readdirSync(join(shell.folder, "done"))).toEqual(["shop 2.md"]);
  expect(JSON.parse(shell.read("logs/shop 2.json")).type).toBe("result");
  await expect.poll(gateway.sessions).toMatchObject([
    { task: "shop 1", reason: "no_verdict" },
    { task: "shop 2", status: "completed" },
  ]);
});

test("the documented CI step resolves a wait, and fails with the reason when run again", async () => {
  const gateway = await startGateway();
  const { wait } = await gateway.report({ status: "waiting" });
  const shell = workShell({ GATEWAY: gateway.url, HANDLE: wait.handle, OUTCOME: "completed", GITHUB_RUN_ID: "42" });
  const [, step] = /run: \|\n(.*?)```/s.exec(page("waits.md"));
  expect((await shell.run(step)).code).toBe(0);
  expect(await gateway.sessions()).toMatchObject([{ status: "completed", message: "CI run 42" }]);
  expect(await shell.run(step)).toMatchObject({ code: 22, stdout: expect.stringContaining("already over") });
});

test("every exit code is documented", () => {
  for (const code of Object.values(EXIT)) expect(page("run.md")).toMatch(new RegExp(`^\\| ${code} +\\|`, "m"));
});
