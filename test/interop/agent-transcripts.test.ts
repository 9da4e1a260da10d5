import { describe, expect, test } from "vitest";
import { REAL_AGENTS } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { thinking } from "./support/model.ts";

// These agents have no hook for Esc, so the courier reads it from a transcript whose format nobody has promised.

const INTERRUPTED = { status: "needs_attention", reason: "interrupted", acknowledged: true };

describe.each([
  ["gemini", "--prompt-interactive", "Escape"],
  ["copilot", "--interactive", "C-c"],
] as const)("the real %s, in a terminal", (agent, option, stopKey) => {
  async function begin(...steps) {
    const connected = await startConnected(agent);
    connected.machine.model.script("Build the shop", ...steps);
    const terminal = await connected.machine.terminal([agent, option, "Build the shop"]);
    if (agent === "copilot") await terminal.approve("Confirm folder trust");
    return { ...connected, terminal };
  }

  test("is interrupted when the person stops its turn", async () => {
    const { machine, terminal, shows, alerts } = await begin(thinking().step);
    await shows({ status: "working" });
    await expect.poll(() => machine.model.requests.some(({ tools }) => tools.length > 0)).toBe(true);
    await terminal.press(stopKey);
    await shows(INTERRUPTED);
    expect(alerts()).toEqual([]);
  });

  test("is interrupted when the person refuses a dialog, and fails when the API refuses the next turn", async () => {
    const { shell, dialog } = REAL_AGENTS[agent];
    const { machine, terminal, shows } = await begin(shell("sh build.sh"));
    await terminal.sees(dialog);
    await shows({ status: "needs_attention", reason: "permission" });
    await terminal.dismiss(dialog);
    await shows(INTERRUPTED);

    machine.model.script("Only explain it", () => Promise.reject("The credit is used up"));
    await terminal.submit("Only explain it");
    await shows({ status: "failed", reason: "error" });
  });
});
