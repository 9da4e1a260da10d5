import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { thinking } from "./support/model.ts";
import { startThumb } from "./support/thumb.ts";

const { shell, dialog } = REAL_AGENTS["claude-code"];

const database = {
  question: "Which database?",
  header: "Database",
  multiSelect: false,
  options: [
    { label: "Postgres", description: "A server" },
    { label: "SQLite", description: "One file" },
  ],
};

test("the real Claude Code in a terminal is allowed, denied, answered and replied to from a phone", async () => {
  const { gateway, machine, shows, doctor } = await startConnected("claude-code", {}, "--answers", "all");
  const { model } = machine;
  const thumb = await startThumb(gateway);
  const terminal = await openAgent(machine, "claude-code");
  const made = (name) => existsSync(join(machine.project, name));
  const told = () => JSON.stringify(model.requests.findLast(({ tools }) => tools.length > 0).turns);
  const waitingHooks = async () => (await machine.run(["pgrep", "-f", "hook[.]cjs"])).stdout;

  model.script(
    "Set up the shop",
    [shell("touch one"), shell("touch two")],
    shell("touch denied"),
    { tool: "AskUserQuestion", input: { questions: [database] } },
    "The schema is drafted. Shall I run the migration?",
  );
  await terminal.submit("Set up the shop");
  await terminal.sees(dialog);
  expect(await thumb.allow()).toMatchObject({ text: `Bash in ${machine.project}\ncommand: touch one`, whole: true });
  await expect.poll(() => made("one")).toBe(true);
  await thumb.allow();
  await expect.poll(() => made("two")).toBe(true);

  await thumb.deny("Use the staging folder.");
  await expect.poll(told).toContain("Use the staging folder.");
  expect(made("denied")).toBe(false);

  await terminal.sees("Which database?");
  await thumb.choose("SQLite");
  await expect.poll(() => model.toolResults().at(-1)).toMatch(/Which database\?.*SQLite/);

  // A reply answers the turn's question, as a prompt in the terminal would.
  await shows({ status: "needs_attention", reason: "question" });
  model.script("Yes, migrate it", "It is migrated.");
  await thumb.reply("Yes, migrate it");
  await terminal.sees("It is migrated.");
  await shows({ status: "completed", message: "It is migrated.", task: "Yes, migrate it" });

  // The terminal answers first. The late tap does nothing, also to the same command's next dialog.
  const pause = thinking();
  const again = shell("mktemp twice.XXXX");
  const runs = () => readdirSync(machine.project).filter((name) => name.startsWith("twice."));
  model.script("Make it twice", again, pause.step, "Made once.");
  await terminal.submit("Make it twice");
  await thumb.allowTooLate(async () => {
    await terminal.approve(dialog);
    await expect.poll(waitingHooks).toBe("");
    pause.release(again);
    await expect.poll(runs).toHaveLength(1);
    await terminal.sees(dialog);
  });
  const second = await thumb.phone.next();
  await terminal.dismiss(dialog);
  await thumb.phone.becomes(second.id, "gone");
  await expect.poll(waitingHooks).toBe("");
  expect(runs()).toHaveLength(1);

  const plan = "# Plan\n\n1. Add the cart.";
  const planFile = ({ turns }) => /\/\S+\/plans\/[\w-]+\.md/.exec(JSON.stringify(turns))[0];
  model.script(
    "Plan the cart",
    { tool: "EnterPlanMode", input: {} },
    (request) => ({ tool: "Write", input: { file_path: planFile(request), content: plan } }),
    { tool: "ExitPlanMode", input: {} },
    "The cart is planned.",
  );
  await terminal.submit("Plan the cart");
  expect((await thumb.allow("plan")).text).toContain(plan);
  await terminal.sees("The cart is planned.");
  expect(model.toolResults().at(-1)).toMatch(/approved/i);

  // A reply is words for the model, whatever it begins with. It reaches the session that follows a /clear, too.
  await terminal.command("/clear");
  model.script("Start afresh", "Ready.");
  await terminal.submit("Start afresh");
  await shows({ status: "completed", message: "Ready." });
  model.script("!touch escaped", "That was only text.");
  await thumb.reply("!touch escaped");
  await terminal.sees("That was only text.");
  expect(made("escaped")).toBe(false);

  const applied = await gateway.history({ type: "answer", action: "applied" });
  expect(applied.map(({ detail }) => detail.replace(/ by .+/, "")).join()).toBe(
    "Allowed,Allowed,Denied,Answered,Replied to,Allowed,Replied to",
  );
  expect(await doctor("answering")).toMatchObject({ state: "ok" });

  await machine.run(["agentbeacon", "connect", "--answers", "off", "--yes"]);
  expect(existsSync(join(machine.home, ".claude/skills/agentbeacon-replies"))).toBe(false);
});
