import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { answerFirstRun, openAgent, REAL_AGENTS } from "./support/agents.ts";
import { startMachine } from "./support/machine.ts";

test("with the real Claude Code and Codex in four tmux panes, each has its name and jump finds each dialog", async () => {
  const gateway = await startGateway();
  const machine = await startMachine("claude-code", "codex");
  onTestFinished(machine.stop);
  await machine.connect(gateway.url, gateway.token);
  const titles = async () => (await gateway.sessions()).map(({ title }) => title).sort();

  // The first Codex starts the daemon, which gives every Codex hook that pane's TMUX_PANE.
  const idleCodex = await openAgent(machine, "codex");
  const idleClaude = await idleCodex.split(["claude"]);
  await answerFirstRun(idleClaude, "claude-code");
  const [codex, claude] = [await idleCodex.split(["codex"]), await idleCodex.split(["claude"])];
  await Promise.all([codex.sees(/Ask Codex/), claude.sees(/manual mode on|for shortcuts/)]);

  machine.model.title("the cart is slow", "Speed up the cart");
  machine.model.title("the search is broken", "Mend the search");
  machine.model.title("we need a build", "Build the shop");
  machine.model.title("ship the manual", "Publish the manual");
  machine.model.script("we need a build", REAL_AGENTS.codex.shell("touch build"));
  machine.model.script("ship the manual", REAL_AGENTS["claude-code"].shell("touch manual"));
  await idleCodex.submit("the cart is slow");
  await idleClaude.submit("the search is broken today");
  await codex.submit("we need a build");
  await expect.poll(gateway.sessions).toContainEqual(expect.objectContaining({ reason: "permission" }));
  await claude.submit("ship the manual to the site");
  await expect.poll(titles).toEqual(["Build the shop", "Mend the search", "Publish the manual", "Speed up the cart"]);
  await Promise.all([codex.sees(REAL_AGENTS.codex.dialog), claude.sees(REAL_AGENTS["claude-code"].dialog)]);

  await idleCodex.submit("/rename cart #2");
  await idleClaude.submit("/rename my search");
  await expect.poll(titles).toEqual(["Build the shop", "Publish the manual", "cart #2", "my search"]);
  const { stdout } = await machine.run(["agentbeacon", "status"], { COLUMNS: "80" });
  expect(stdout).toMatch(/^! Build the shop .* codex .*\n {2}needs you: Bash: touch build.*\n! Publish the manual /);

  const shown = await idleCodex.attach(machine.start);
  async function jump(...words) {
    expect(await machine.run(["agentbeacon", "jump", ...words])).toMatchObject({ code: 0, stderr: "" });
    return shown();
  }
  expect([await jump(), await jump()]).toEqual([codex.pane, claude.pane]);
  const named = async (title) => (await gateway.sessions()).find((session) => session.title === title);
  const [cart, search] = [await named("cart #2"), await named("my search")];
  expect([await jump(cart.key), await jump(search.sessionId.slice(0, 8))]).toEqual([idleCodex.pane, idleClaude.pane]);

  // Of two threads with one name, only the open dialog tells the panes apart.
  const build = await named("Build the shop");
  await idleCodex.submit("/rename Build the shop");
  await expect.poll(titles).not.toContain("cart #2");
  expect([await jump(build.key), await jump(cart.key)]).toEqual([codex.pane, idleCodex.pane]);
  await codex.approve(REAL_AGENTS.codex.dialog);
  await expect.poll(gateway.sessions).toContainEqual(expect.objectContaining({ key: build.key, status: "completed" }));
  const twin = await machine.run(["agentbeacon", "jump", build.key]);
  expect(twin).toMatchObject({ code: 1, stdout: expect.stringContaining("same name") });
  await jump(search.key);

  // The daemon lives on when a terminal has gone.
  await idleCodex.kill();
  expect(await machine.run(["agentbeacon", "jump", cart.key])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`cd ~/shop && codex resume ${cart.sessionId}`),
  });
  expect(await shown()).toBe(idleClaude.pane);

  await (await codex.split(["bash", "-c", cart.resume])).sees("the cart is slow");
});
