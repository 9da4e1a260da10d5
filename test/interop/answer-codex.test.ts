import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { thinking } from "./support/model.ts";
import { startThumb } from "./support/thumb.ts";

const { shell, dialog } = REAL_AGENTS.codex;

const scripted = ({ tool, input }) => ({ tool: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` });

/** Codex's own models call their tools from scripts, and have a tool for patches. */
function allowScripts(machine) {
  const config = readFileSync(join(machine.home, ".codex/config.toml"), "utf8").replace("mock-model", "gpt-5.5");
  const noUpgradeOffer = '[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"';
  machine.write(".codex/config.toml", `${config}\n[features]\ncode_mode = true\n${noUpgradeOffer}\n`);
}

async function setUp() {
  const connected = await startConnected("codex", {}, "--answers", "all");
  const { gateway, machine } = connected;
  return {
    ...connected,
    thumb: await startThumb(gateway),
    made: (name) => existsSync(join(machine.project, name)),
    /** What the model's first request after this many tool calls ends with. */
    toldAfter: (calls) =>
      machine.model.requests
        .find(({ turns }) => turns.filter(({ from }) => from === "tool").length === calls)
        ?.turns.at(-1).text,
  };
}

test("the real Codex in a terminal is answered from elsewhere, and keeps its own dialogs", async () => {
  const { machine, thumb, made, toldAfter, shows, doctor } = await setUp();
  const { model, home, project } = machine;
  allowScripts(machine);
  const terminal = await openAgent(machine, "codex");
  const patch = `*** Begin Patch\n*** Update File: ${home}/prices.txt\n@@\n-tea 2\n+tea 3\n*** End Patch`;
  machine.write("prices.txt", "tea 2\n");
  const afterDenial = thinking();
  model.script(
    "Build the shop",
    shell("touch allowed"),
    scripted(shell("touch denied")),
    afterDenial.step,
    { tool: "exec_command", input: { cmd: `apply_patch <<'END'\n${patch}\nEND` } },
    "Built.",
  );
  await terminal.submit("Build the shop");

  await terminal.sees(dialog);
  const command = await thumb.allow();
  expect(command).toMatchObject({ whole: true, explanation: "May I build?" });
  expect(command.text.split("\n")).toEqual([
    `Bash in ${project}`,
    "command: /bin/bash -lc 'touch allowed'",
    "sandbox_permissions: require_escalated",
    "yield_time_ms: 30000",
    "sandbox: may run outside it",
  ]);
  await expect.poll(() => made("allowed")).toBe(true);

  expect((await thumb.deny("Not on a Friday.")).text).toContain("touch denied");
  await expect.poll(() => toldAfter(2)).toContain("Not on a Friday.");
  await shows({ status: "working" });

  afterDenial.release(scripted({ tool: "apply_patch", input: patch.replace("tea 3", "tea 9") }));
  expect((await thumb.deny("Too dear.")).text).toContain("+tea 9");
  await terminal.sees("Would you like to make the following edits?");
  expect((await thumb.allow()).text).toContain(`${home}/prices.txt":\n  @@ -1 +1 @@\n  -tea 2\n  +tea 3`);
  await shows({ status: "completed", task: "Build the shop", message: "Built." });
  expect(readFileSync(join(home, "prices.txt"), "utf8")).toBe("tea 3\n");
  expect(made("denied")).toBe(false);

  // The late tap must not reach the second dialog either, which is just like the first.
  const [deploy, again] = [shell("echo once >> deployed"), thinking()];
  model.script("Now deploy it", deploy, again.step);
  await thumb.reply("Now deploy it");
  await terminal.sees("› Now deploy it");
  await thumb.allowTooLate(async () => {
    await terminal.approve(dialog);
    again.release(deploy);
    await terminal.sees(dialog);
  });
  await thumb.phone.next();
  await terminal.dismiss(dialog);
  await shows({ reason: "interrupted" });
  expect(readFileSync(join(project, "deployed"), "utf8")).toBe("once\n");

  // Codex asks questions only in plan mode.
  const options = ["Postgres", "SQLite"].map((label) => ({ label, description: `Use ${label}.` }));
  const questions = [{ id: "store", header: "Store", question: "Which database?", options }];
  model.script(
    "Plan the orders",
    scripted({ tool: "message_user__request_user_input", input: { questions } }),
    "Planned.",
  );
  await terminal.press("BTab");
  await terminal.sees("Plan mode");
  await thumb.reply("Plan the orders");
  await terminal.sees("Which database?");
  expect((await thumb.choose("SQLite")).options).toEqual([["Postgres", "SQLite"]]);
  await shows({ status: "completed", message: "Planned." });
  expect(model.toolResults().at(-1)).toContain(JSON.stringify({ answers: { store: { answers: ["SQLite"] } } }));
  expect(await doctor("codex")).toMatchObject({ state: "ok" });
});

test("under `run --ask`, the real `codex exec` waits for a yes or a no", async () => {
  const { machine, thumb, made, toldAfter } = await setUp();
  allowScripts(machine);
  const cmd = "cd .. && apply_patch <<'END'\n*** Begin Patch\n*** Add File: prices.txt\n+tea 2\n*** End Patch\nEND";
  const patches = { tool: "exec_command", input: { cmd } };
  machine.model.script("Build the shop", shell("touch allowed"), scripted(shell("touch denied")), patches, "Built.");
  const exec = ["codex", "exec", "--dangerously-bypass-hook-trust", "-c", 'approval_policy="on-request"'];
  const run = machine.run(["agentbeacon", "run", "--ask", "--", ...exec, "Build the shop"]);

  expect((await thumb.allow()).text).toContain("command: touch allowed\nsandbox_permissions: require_escalated");
  expect((await thumb.deny("Not on a Friday.")).text).toContain(`script: ${scripted(shell("touch denied")).input}`);
  expect((await thumb.allow()).text).toContain(`apply_patch in ${machine.home}\n`);
  await run;
  expect(readFileSync(join(machine.home, "prices.txt"), "utf8")).toBe("tea 2\n");
  expect([made("allowed"), made("denied")]).toEqual([true, false]);
  expect(toldAfter(2)).toContain("Not on a Friday.");
});
