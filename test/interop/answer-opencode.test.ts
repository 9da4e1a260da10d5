import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { thinking } from "./support/model.ts";
import { startThumb } from "./support/thumb.ts";

const { shell, dialog } = REAL_AGENTS.opencode;

const PLANS_AND_ASKS = {
  OPENCODE_EXPERIMENTAL_PLAN_MODE: "1",
  OPENCODE_CONFIG_CONTENT: JSON.stringify({ agent: { build: { permission: { edit: "ask" } } } }),
};

const whichDatabase = {
  tool: "question",
  input: {
    questions: [
      {
        question: "Which database?",
        header: "Database",
        options: [
          { label: "Postgres", description: "A server" },
          { label: "SQLite", description: "A file" },
        ],
      },
    ],
  },
};

test("the real opencode is answered from elsewhere, from its plan to its exit", async () => {
  const { gateway, machine, shows } = await startConnected("opencode", {}, "--answers", "all");
  const { model } = machine;
  const thumb = await startThumb(gateway);
  const has = (file) => existsSync(join(machine.project, file));
  const lastRequest = () => model.requests.findLast(({ tools }) => tools.length > 0);
  const ends = (message) => shows({ status: "completed", message });
  const offers = (takes) => expect.poll(async () => (await thumb.phone.next()).takes).toEqual(takes);

  // An option is chosen, and a question is denied.
  model.script("Plan the shop", whichDatabase, whichDatabase, "Noted.");
  // The shell tells of the exit, because tmux now and then misses the end of a pane's own process.
  const command = 'opencode --agent plan --prompt "Plan the shop"; echo "It exited with $?."; read -r _';
  const terminal = await machine.terminal(["sh", "-c", command], PLANS_AND_ASKS);
  // Its first start is slow on a busy machine.
  await expect.poll(terminal.screen, { timeout: 180_000, interval: 1000 }).toContain("Which database?");
  expect((await thumb.choose("SQLite")).options).toEqual([["Postgres", "SQLite"]]);
  await thumb.deny("You have asked that", "question");
  await ends("Noted.");
  expect(model.toolResults()).toEqual([expect.stringContaining('="SQLite"'), expect.stringContaining("asked that")]);

  // A reply leaves the session planning. The plan is denied with a reason, and then approved.
  const writesPlan = (content) => (request) => {
    const [filePath] = /\/[^\s"]*\/plans\/[\w-]+\.md/.exec(JSON.stringify(request.body));
    return { tool: "write", input: { filePath, content } };
  };
  const proposes = { tool: "plan_exit", input: {} };
  model.script("Write it down", writesPlan("1. Build it."), proposes);
  model.script("Test it too", writesPlan("1. Build it.\n2. Run the tests."), proposes);
  model.script("has been approved", { tool: "write", input: { filePath: "shop.txt", content: "Open\n" } }, "Written.");
  await thumb.reply("Write it down");
  expect((await thumb.deny("Test it too", "plan")).text).toMatch(/\n\n1\. Build it\.$/);
  expect((await thumb.allow("plan")).text).toContain("2. Run the tests.");
  expect((await thumb.allow()).text).toMatch(/^write in \/.*\/shop\nfilePath: shop\.txt\n.*^\+Open$/ms);
  await ends("Written.");
  expect(readFileSync(join(machine.project, "shop.txt"), "utf8")).toBe("Open\n");
  const { events } = (await gateway.call("/api/v1/events?type=status&action=changed&status=completed")).body;
  expect(events.map(({ message }) => message)).toEqual(["Written.", "Noted."]);

  // An allowed command runs, and is asked about again. A denial reaches the model, whose turn goes on.
  model.script("Build it now", shell("touch built"), shell("touch again"), "Built.");
  await thumb.reply("Build it now");
  await terminal.sees(dialog);
  expect(has("built")).toBe(false);
  const text = `bash in ${machine.project}\ncommand: touch built`;
  expect(await thumb.allow()).toMatchObject({ text, explanation: "Build", whole: true });
  await thumb.deny("Once is enough");
  await ends("Built.");
  expect([has("built"), has("again")]).toEqual([true, false]);
  expect(model.toolResults().at(-1)).toContain("Once is enough");
  expect(lastRequest().tools.map(({ name }) => name)).not.toContain("plan_exit");

  // Of two open requests neither can be denied, until one is left.
  model.script("Do both", [shell("touch one"), shell("touch two")], "Did one.");
  await thumb.reply("Do both");
  await offers(["allow"]);
  await thumb.allow();
  await offers(["allow", "deny"]);
  await thumb.deny();
  await ends("Did one.");
  expect(["one", "two"].filter(has)).toHaveLength(1);

  // A subagent's dialog is answered too.
  const task = { description: "Tidy", prompt: "Sweep the floor", subagent_type: "general" };
  model.script("Have it tidied", { tool: "task", input: task }, "Tidied.");
  model.script("Sweep the floor", shell("touch swept"), "Swept.");
  await thumb.reply("Have it tidied");
  await thumb.allow();
  await ends("Tidied.");
  expect(has("swept")).toBe(true);

  // The terminal answers first. The late tap does nothing, also to the same command's next dialog.
  const count = shell("echo x >> count");
  const pause = thinking();
  model.script("Count twice", count, pause.step);
  await thumb.reply("Count twice");
  await thumb.allowTooLate(async () => {
    await terminal.approve(dialog);
    pause.release(count);
    await terminal.sees(dialog);
  });
  const second = await thumb.phone.next();
  await terminal.dismiss(dialog);
  await thumb.phone.becomes(second.id, "gone");
  expect(readFileSync(join(machine.project, "count"), "utf8")).toBe("x\n");

  // The wait for a reply does not keep OpenCode from exiting.
  const reply = await thumb.phone.next("reply");
  await terminal.submit("/exit");
  await terminal.sees("It exited with 0.");
  await thumb.phone.becomes(reply.id, "gone");
});
