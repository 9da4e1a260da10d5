import { expect, test } from "vitest";
import { cli, startCli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

test("report, status and ack take a question from asked to seen", async () => {
  const gateway = await startGateway();
  const asked = await gateway.cli([
    "report",
    "needs-attention",
    "-m",
    "Deploy\nnow?",
    "--agent",
    "codex",
    "--session",
    "s1",
    "--project",
    "商店",
    "--json",
  ]);
  const { session } = JSON.parse(asked.stdout);
  await gateway.report({ status: "waiting", project: "shop", wait: { deadline: "1h30m30s" } });
  expect((await gateway.cli(["status"])).stdout.replace(/ \d+s +/g, " Ns ")).toBe(
    "! 商店  needs you  Ns 商店  codex    MB16:codex:s1         Deploy · now?\n" +
      "◷ shop  waiting    Ns shop  unknown  MB16:unknown:default  1h 30m left\n",
  );
  expect((await gateway.cli(["ack", session.key, "--episode", "0"])).stdout).toContain("as it is");
  expect((await gateway.cli(["ack", "s"])).stdout).toBe("Acknowledged MB16:codex:s1.\n");
  expect(JSON.parse((await gateway.cli(["status", "--json"])).stdout).sessions[1]).toMatchObject({
    acknowledged: true,
  });
});

test("each way of failing says what to do", async () => {
  const gateway = await startGateway();
  const failure = (text) => ({ code: 1, stdout: "", stderr: expect.stringContaining(text) });
  expect(await cli(["status"])).toMatchObject(failure("not connected to a gateway"));
  expect(await gateway.cli(["report", "done"])).toMatchObject(failure('"done" is not one of'));
  expect(await gateway.cli(["ack"])).toMatchObject(failure("--all"));
  expect(await gateway.cli(["status"], { env: { AGENTBEACON_TOKEN: "wrong" } })).toMatchObject(
    failure("refused this machine's token"),
  );
  expect(await cli(["watch", "--mqtt", `mqtt://MB16:wrong@127.0.0.1:${gateway.mqttPort}`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("refused this name or token"),
  });
  await gateway.stop();
  expect(await gateway.cli(["status"])).toMatchObject(failure("cannot reach the gateway"));
});

test("watch follows the topics, says when it is cut off, and drops what left meanwhile", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "completed", sessionId: "old" });
  const watching = startCli(["watch", "--json"], { env: gateway.machineEnv() });
  const shown = () => JSON.parse(watching.stdout.split("\n").at(-2) ?? "null");
  await gateway.report({ status: "failed", sessionId: "new" });
  await expect.poll(shown).toMatchObject({ live: true, sessions: [{ sessionId: "new" }, { sessionId: "old" }] });
  await gateway.stop("SIGKILL");
  await expect.poll(shown).toMatchObject({ live: false });
  await gateway.start({ KEEP_COMPLETED: "1ms" });
  await expect.poll(shown).toMatchObject({ live: true, sessions: [{ sessionId: "new" }] });
  watching.child.kill("SIGINT");
  expect((await watching.ended).code).toBe(0);
});

test("watch ends when its reader has gone, and output that cannot be written is a failure", async () => {
  const gateway = await startGateway();
  const env = gateway.machineEnv();
  const watching = startCli(["watch"], { env });
  watching.child.stdout.destroy();
  const toFullDisk = ["sh", "-c", 'exec "$@" > /dev/full', "sh"];
  const full = await Promise.all(["status", "history"].map((name) => cli([name], { env, before: toFullDisk })));
  const failure = { code: 1, stderr: expect.stringMatching(/^agentbeacon: the output could not be written.*\n$/) };
  expect(full).toMatchObject([failure, failure]);
  expect(await watching.ended).toMatchObject({ code: 0, stderr: "" });
});

test("in a terminal, watch draws the board in colour", async () => {
  const gateway = await startGateway();
  await gateway.report({ status: "needs_attention", task: "Release", message: "Deploy?" });
  const inTerminal = ["bash", "-c", 'exec script -qefc "$*" /dev/null', "bash"];
  const watching = startCli(["watch"], {
    env: { ...gateway.machineEnv(), TERM: "xterm-256color" },
    before: inTerminal,
  });
  await expect.poll(() => watching.stdout).toContain("\x1b[38;5;214m! Release\x1b[0m");
  watching.child.stdin.write("\x03");
  expect((await watching.ended).stdout).toContain("\x1b[?25h");
});
