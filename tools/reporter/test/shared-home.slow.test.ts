import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, lutimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { namesIn } from "../../../shared/files/src/index.ts";
import { COMMAND } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { reviveCouriers } from "../src/courier/revive.ts";
import { pathIn } from "../src/paths.ts";
import { spoolsIn } from "../src/spool/choose.ts";
import { tool } from "./support/desk.ts";
import { confirm, startStandIn, workstation } from "./support/workstation.ts";

const sent = ({ requests }) => requests.flatMap(({ batch }) => batch.observations);
const sessions = (standIn) => sent(standIn).map(({ sessionId }) => sessionId);

/** A shell with pids of its own, as in a container. `hook` runs Claude Code's hook for the agent `$AGENT`. */
function startContainer({ env }) {
  const flags = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const child = spawn("unshare", [...flags, "sh"], { env: { ...env, PATH: "/usr/bin:/bin" } });
  onTestFinished(() => void child.kill("SIGKILL"));
  async function run(line) {
    child.stdin.write(`${line}\necho done\n`);
    await once(child.stdout, "data");
  }
  const hook = (payload) =>
    run(`echo '${JSON.stringify(payload)}' | CLAUDE_PID=$AGENT '${process.execPath}' '${COMMAND}' hook claude-code`);
  return { child, run, hook };
}

test("a container that shares the home folder has its own courier, and neither judges the other's agents", async () => {
  const gateway = await startGateway();
  const machine = workstation(gateway);
  const board = async () => (await gateway.sessions()).map(({ sessionId, status }) => `${sessionId} ${status}`).sort();
  await machine.hook("claude-code", "PermissionRequest", tool("make"), { CLAUDE_PID: `${process.pid}` });
  const container = startContainer(machine);
  for (const session_id of ["lives", "dies"]) {
    await container.run("sleep 600 & AGENT=$!");
    await container.hook({ session_id, hook_event_name: "UserPromptSubmit" });
  }
  await machine.hook("claude-code", "Notification", {}, { CLAUDE_PID: `${process.pid}` });
  await container.run("kill $AGENT");
  await expect.poll(board).toEqual(["dies failed", "lives working", "s1 needs_attention"]);
});

test("what a container left unsent when it ended goes out from the host", async () => {
  let away = true;
  const standIn = await startStandIn((request) => (away ? [503, "away"] : confirm(request)));
  const machine = workstation(standIn);
  const container = startContainer(machine);
  await container.run("sleep 600 & AGENT=$!");
  await container.hook({ session_id: "box", hook_event_name: "PermissionRequest" });
  await expect.poll(() => standIn.requests).not.toEqual([]);
  container.child.kill("SIGKILL");
  await once(container.child, "close");
  away = false;
  // As if a while had passed.
  const [spool] = spoolsIn(machine.home);
  for (const folder of ["lock", "queue"]) {
    for (const name of namesIn(pathIn(spool, folder))) lutimesSync(pathIn(spool, folder, name), 0, 0);
  }
  reviveCouriers(machine.paths, machine.env);
  await expect.poll(machine.spool).toMatchObject({ waiting: 0, courierPid: undefined });
  expect(new Set(sent(standIn).map(({ kind }) => kind))).toEqual(new Set(["blocked"]));
});

test("a copy of a home folder does not wait for the original's courier", async () => {
  const standIn = await startStandIn(confirm);
  const [original, copy] = [workstation(standIn), workstation(standIn)];
  await original.hook("codex", "UserPromptSubmit");
  await expect.poll(() => original.spool().deliveredAt).toBeDefined();
  cpSync(join(original.home, "courier/lock"), join(copy.home, "courier/lock"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  await copy.hook("codex", "PermissionRequest", { session_id: "copy" });
  await expect.poll(() => sessions(standIn)).toContain("copy");
});

test("each report goes to the gateway that its own hook was told", async () => {
  const [saved, client] = [await startStandIn(confirm), await startStandIn(confirm)];
  const machine = workstation(saved);
  const project = { AGENTBEACON_URL: client.url, AGENTBEACON_TOKEN: "of-the-client" };
  await machine.hook("codex", "UserPromptSubmit", { session_id: "client" }, project);
  await machine.hook("codex", "PermissionRequest", { session_id: "private" });
  await machine.hook("codex", "PermissionRequest", { session_id: "client" }, project);
  await expect.poll(() => [sessions(saved), sessions(client)]).toEqual([["private"], ["client", "client"]]);
  expect(client.requests[0].headers.authorization).toBe("Bearer of-the-client");
});

test("what was spooled under a refused token in the environment goes out under its successor", async () => {
  const gateway = await startGateway();
  const machine = workstation({ url: gateway.url, token: "older-still" });
  await machine.hook("codex", "PermissionRequest", { session_id: "before" }, { AGENTBEACON_TOKEN: "revoked" });
  await machine.hook("codex", "PermissionRequest", { session_id: "after" }, { AGENTBEACON_TOKEN: gateway.token });
  await expect.poll(gateway.sessions).toHaveLength(2);
});

test("what the courier reads from a transcript follows SEND_TEXT of that session, not of the first hook", async () => {
  const standIn = await startStandIn(confirm);
  const machine = workstation(standIn);
  for (const [session_id, AGENTBEACON_SEND_TEXT] of [
    ["first", "on"],
    ["private", "off"],
  ]) {
    const transcript_path = join(machine.home, session_id);
    await machine.hook("codex", "UserPromptSubmit", { session_id, transcript_path }, { AGENTBEACON_SEND_TEXT });
    writeFileSync(
      transcript_path,
      `${JSON.stringify({ payload: { type: "task_complete", error: { message: "No." } } })}\n`,
    );
  }
  const failures = () =>
    sent(standIn).flatMap(({ kind, sessionId, message }) => (kind === "turn_failed" ? `${sessionId} ${message}` : []));
  await expect.poll(() => failures().sort()).toEqual(["first No.", "private undefined"]);
});
