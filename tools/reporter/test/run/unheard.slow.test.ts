import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMAND } from "../../../../test/support/cli.ts";
import { startGateway } from "../../../../test/support/gateway.ts";
import { hook, scriptFile, workShell } from "./support/shell.ts";

const FAILS = hook("StopFailure", { error: "rate_limit" });
const FILL = "cat /dev/zero > $AGENTBEACON_HOME/fill 2> /dev/null";
const READ_ONLY = "mount -o remount,ro $AGENTBEACON_HOME";

/** Runs lines of shell with a disk of 1 MB as the home folder. */
function onSmallDisk(gateway, work, ...lines) {
  const mount = "mount -t tmpfs -o size=1m tmpfs $AGENTBEACON_HOME";
  // Deleting the spool's lock ends its courier.
  const end = "code=$?; rm -rf $AGENTBEACON_HOME/courier 2> /dev/null; exit $code";
  const files = scriptFile("work", ...work, "true") + scriptFile("all", mount, ...lines, end);
  return workShell(gateway.machineEnv()).run(`${files}unshare --user --map-root-user --mount ./all`);
}

describe("when the home folder cannot be written", () => {
  test.each([
    ["it is full", [FAILS], [FILL]],
    ["it is read-only", [FAILS], [READ_ONLY]],
    ["it is full for a moment", [FILL, FAILS, "rm $AGENTBEACON_HOME/fill"], []],
  ])("a run whose agent was not heard has no verdict, and says why: %s", async (_, work, before) => {
    const gateway = await startGateway();
    const { code, stderr } = await onSmallDisk(gateway, work, ...before, "agentbeacon run -- ./work");
    expect([code, stderr]).toEqual([72, expect.stringContaining("Free some space")]);
    const alert = {
      type: "failed",
      text: expect.stringContaining("could not be heard"),
      session: { reason: "no_verdict" },
    };
    await expect.poll(() => gateway.webhook.alerts).toMatchObject([alert]);
  });

  test("a plain command keeps its exit code, and a dialog and a report still reach the phone", async () => {
    const gateway = await startGateway();
    const lines = [FILL, hook("PermissionRequest"), "agentbeacon run --session plain -- true &&"];
    const ran = await onSmallDisk(gateway, [], ...lines, "agentbeacon run --session says -- agentbeacon report failed");
    expect([ran.code, /^\s+at /m.test(ran.stderr)]).toEqual([70, false]);
    await expect
      .poll(() => gateway.webhook.alerts.map(({ type, session }) => `${session.sessionId} ${type}`).sort())
      .toEqual(["own-id needs_attention", "plain completed", "says failed"]);
  });
});

test.each([
  ["its hooks' Node is gone", "/gone/node", "claude", 72, "cannot start"],
  ["its hooks' Node is gone, under sh -c", "/gone/node", "sh -c 'cd . && claude -p x'", 72, "cannot start"],
  ["its hooks never speak", process.execPath, "claude", 0, "never spoke"],
])(
  "a connected agent's run says so on the phone and on standard error when %s",
  async (_, node, command, code, words) => {
    const gateway = await startGateway();
    const env = gateway.machineEnv();
    const paths = { node, dist: join(COMMAND, ".."), home: env.AGENTBEACON_HOME };
    const installed = { v: 1, files: { "settings.json": { agent: "claude-code", site: paths } } };
    writeFileSync(join(paths.home, "installed.json"), JSON.stringify(installed));
    const ran = await workShell(env).run(`${scriptFile("claude", "true")}agentbeacon run -- ${command}`);
    expect([ran.code, ran.stderr]).toEqual([code, expect.stringContaining(words)]);
    await expect.poll(() => gateway.webhook.alerts).toMatchObject([{ text: expect.stringContaining(words) }]);
  },
);
