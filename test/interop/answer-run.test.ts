import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { startNtfy } from "./support/ntfy.ts";

const { shell, headless } = REAL_AGENTS["claude-code"];

test("a button on a real ntfy's message allows a command of `run --ask -- claude -p`, once", async () => {
  const ntfy = await startNtfy();
  const settings = { WEBHOOK_URL: ntfy.url, WEBHOOK_FORMAT: "ntfy", WEBHOOK_ANSWERS: "on" };
  const { gateway, machine, shows } = await startConnected("claude-code", settings, "--answers", "dialogs");
  await gateway.stop();
  await gateway.start({ PUBLIC_URL: gateway.url });
  const withButtons = async () => (await ntfy.messages()).filter(({ actions }) => actions?.length === 3);
  const press = async ({ url, method }) => {
    const response = await fetch(url, { method });
    return [response.status, await response.json()];
  };
  const runs = () => readdirSync(machine.project).filter((name) => name.startsWith("migrated."));

  const migrate = shell("mktemp migrated.XXXX");
  machine.model.script("Migrate", migrate, migrate, "Migrated twice.");
  const ended = machine.run(["agentbeacon", "run", "--ask", "--", ...headless("Migrate")]);
  await expect.poll(withButtons).toHaveLength(1);
  const [first] = await withButtons();
  expect(first.message).toBe(`Bash in ${machine.project}\ncommand: mktemp migrated.XXXX\n\nIt says: Build`);
  expect(first.actions.map(({ label }) => label)).toEqual(["Allow", "Deny", "Acknowledge"]);
  expect(runs()).toEqual([]);
  expect(await press(first.actions[0])).toEqual([200, { state: "applied" }]);

  // The same command asks again, and the first message's buttons do nothing for it.
  await expect.poll(withButtons).toHaveLength(2);
  for (const button of first.actions.slice(0, 2)) expect((await press(button))[0]).toBe(409);
  expect(runs()).toHaveLength(1);
  await press((await withButtons())[1].actions[0]);
  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("Migrated twice.") });
  expect(runs()).toHaveLength(2);
  await shows({ status: "completed" });

  // Unanswered at its deadline, it ends as it does at once without --ask.
  machine.model.script("Clean up", shell("touch cleaned"), "I was not allowed to.");
  for (const options of [["--ask", "--deadline", "8s"], []]) {
    const result = join(machine.home, "result.json");
    const { code } = await machine.run([
      "agentbeacon",
      "run",
      "--result",
      result,
      ...options,
      "--",
      ...headless("Clean up"),
    ]);
    const { session } = JSON.parse((await machine.run(["cat", result])).stdout);
    expect([code, session.reason, session.message]).toEqual([
      73,
      "permission",
      expect.stringContaining("touch cleaned"),
    ]);
  }
  expect(existsSync(join(machine.project, "cleaned"))).toBe(false);
});
