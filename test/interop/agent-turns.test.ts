import { STATUS_TOOL } from "@agentbeacon/contract";
import { describe, expect, test } from "vitest";
import { REAL_AGENTS, type RealAgentName } from "./support/agents.ts";
import { startConnected } from "./support/connected.ts";
import { declares, thinking } from "./support/model.ts";

/** Codex's trust step is taken as a person takes it in agent-dialogs.test.ts. */
const headless = (agent, prompt) => [
  ...REAL_AGENTS[agent].headless(prompt),
  ...(agent === "codex" ? ["--dangerously-bypass-hook-trust"] : []),
];

/** OpenCode puts a prompt from its command line in quotes. */
const task = expect.stringContaining("Fix the checkout");

describe.each(Object.keys(REAL_AGENTS) as RealAgentName[])("the real %s, connected and run headless", (agent) => {
  test("shows as working, then as completed with its last message, and alerts once", async () => {
    const { machine, shows, alerts } = await startConnected(agent);
    const { step, release } = thinking();
    machine.model.script("Fix the checkout", step);
    const run = machine.run(headless(agent, "Fix the checkout"));
    await shows({ agent, status: "working", project: "shop", branch: "fix-checkout", task });

    release("The checkout works again.");
    expect(await run).toMatchObject({ code: 0, stdout: expect.stringContaining("The checkout works again.") });
    await shows({ status: "completed", message: "The checkout works again.", ended: true });
    await expect.poll(alerts).toEqual(["completed"]);
  });

  test("may call the status tool unasked, and the failure that it declares outlasts the turn's end", async () => {
    const { machine, shows, alerts } = await startConnected(agent);
    const failure = { status: "failed", message: "The tests still fail." };
    machine.model.script("Fix the checkout", declares({ ...failure, sessionId: "made-up" }), "That is all.");
    expect(await machine.run(headless(agent, "Fix the checkout"))).toMatchObject({ code: 0 });
    await shows({ agent, ...failure, task, ended: true });
    await expect.poll(alerts).toEqual(["failed"]);
  });

  test("is known to doctor after a turn, and after disconnect runs as before and reports nothing", async () => {
    const { gateway, machine, shows, doctor } = await startConnected(agent);
    await machine.run(headless(agent, "Fix the checkout"));
    await shows({ status: "completed", ended: true });
    const [, version] = /@([\d.]+)$/.exec(REAL_AGENTS[agent].package);
    const well = { state: "ok", detail: expect.stringContaining(`${version} is connected`) };
    const untrusted = { state: "failed", detail: expect.stringContaining("not trusted") };
    expect(await doctor(agent)).toMatchObject(agent === "codex" ? untrusted : well);

    expect(await machine.run(["agentbeacon", "disconnect", "--agent", agent])).toMatchObject({ code: 0 });
    const run = await machine.run(headless(agent, "Now the basket"));
    expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining("Done.") });
    expect(machine.model.requests.at(-1).tools.filter(({ name }) => name.endsWith(STATUS_TOOL))).toEqual([]);
    expect(await gateway.sessions()).toHaveLength(1);
  });
});
