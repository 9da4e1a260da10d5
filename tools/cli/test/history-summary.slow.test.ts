import { once } from "node:events";
import { createServer } from "node:http";
import stringWidth from "string-width";
import { expect, onTestFinished, test } from "vitest";
import { gatewayAfter, HOUR } from "../../../test/support/past.ts";

const DONE = {
  exitCode: 0,
  result: { outcome: "completed", message: "Fixed, and **all tests** pass.\n\n- one", cost: "$1.20" },
};

async function night(world, skip) {
  async function run(sessionId, task, length, ending) {
    await world.observe({ kind: "run_started", sessionId, task, project: "shop" });
    await world.advance(length);
    await world.observe({ kind: "run_ended", sessionId, ...ending });
    await world.advance("1m");
  }
  await run("nightly", "Nightly audit", "30m", DONE);
  await skip(24 * HOUR);
  await run("4f1c-aaaa", "Ticket 101: the checkout button does nothing", "12m", DONE);
  await run("4f1c-bbbb", "修复登录页面的问题以及其他许多问题", "3m", {
    exitCode: 1,
    result: { outcome: "failed", message: "API Error: overloaded", cost: "12,000 tokens in, 700 out" },
  });
  await run("nightly", "Nightly audit", "5m", { exitCode: 2, result: { outcome: "failed", cost: "$0.30" } });
  await run("nightly", "Nightly audit", "2m", DONE);
  await run("nightly-2", "Ticket 103", "4m", { exitCode: 0, result: { outcome: "completed", refused: "Bash: make" } });
  await world.observe({ kind: "prompt", sessionId: "helper", helper: true });
  await world.observe({ kind: "prompt", sessionId: "chat", task: "Explain the cache", attended: true });
  await world.advance("1m");
  await world.observe(["interrupted", "ended"].map((kind) => ({ kind, sessionId: "chat" })));
  await skip(3 * HOUR);
}

const MORNING = [
  "Ticket 101: the check…  completed  12m  $1.20    Fixed, and all tests pass. - o…",
  "修复登录页面的问题以…   failed     3m   13K tok  Exit 1: API Error: overloaded",
  "Nightly audit           completed  7m   $1.50    Fixed, and all tests pass. - o…",
  "Ticket 103              needs you  4m            Nobody could grant: Bash: make",
  "Explain the cache       closed     1m            Interrupted, and waiting for y…",
];

/** The gateway as the first release answers: with no titles, and no route that finds a key. */
async function asFirstRelease(gateway) {
  const server = createServer(async ({ url }, response) => {
    const { status, body } = await gateway.call(url.replace("/history/keys", "/unknown"));
    for (const event of body.events ?? []) delete event.title;
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { AGENTBEACON_URL: `http://127.0.0.1:${server.address().port}` };
}

test.each(["today's", "the first"])(
  "with %s release, a night is summed up and a prefix finds a key",
  async (release) => {
    const gateway = await gatewayAfter(Date.now() - 30 * HOUR, night);
    const env = release === "the first" ? await asFirstRelease(gateway) : {};
    const history = (...args) => gateway.cli(["history", ...args], { env });
    const summary = async (...args) =>
      (await history("--summary", "--since", "12h", ...args)).stdout.trimEnd().split("\n");
    const json = async (...args) => JSON.parse((await history("--json", ...args)).stdout);

    const lines = await summary();
    expect(lines).toEqual(MORNING);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBe(80);
    expect(await summary("--status", "Failed")).toEqual([expect.stringContaining("overloaded")]);
    expect(await summary("--status", "closed")).toEqual([expect.stringContaining("Explain the cache")]);
    expect(await summary("--search", "overloaded")).toEqual([expect.stringContaining("overloaded")]);
    expect((await json("--summary", "--key", "nightly", "--until", "12h")).sessions).toMatchObject([
      { key: "MB16:claude-code:nightly", title: "Nightly audit", outcome: "completed", ms: HOUR / 2, cost: "$1.20" },
    ]);

    expect((await gateway.sessions()).map(({ sessionId }) => sessionId)).not.toContain("4f1c-aaaa");
    expect((await json("--key", "4f1c-a", "--limit", "1")).events).toMatchObject([
      { key: "MB16:claude-code:4f1c-aaaa" },
    ]);
    const several = await history("--key", "4f1c");
    expect(several).toMatchObject({ code: 1, stdout: "" });
    expect(several.stderr).toContain('"4f1c" fits 2 sessions.');
    for (const line of ["4f1c-aaaa  Ticket 101", "4f1c-bbbb  修复"])
      expect(several.stderr).toContain(`MB16:claude-code:${line}`);
    expect(await json("--key", "*")).toEqual({ events: [] });

    // "nightly" has left the board, where "nightly-2" still asks.
    expect(await gateway.cli(["status", "nightly"], { env })).toMatchObject({ code: 1, stdout: "" });
    await gateway.cli(["ack", "nightly"], { env });
    expect(await gateway.sessions()).toContainEqual(
      expect.objectContaining({ sessionId: "nightly-2", acknowledged: false }),
    );
    expect((await gateway.cli(["status", "night"], { env })).stdout).toContain("Ticket 103");
  },
);

test("text leads with the title that the session had, and CSV has it as its last column", async () => {
  const gateway = await gatewayAfter(Date.now() - HOUR, async (world) => {
    await world.observe({ kind: "prompt", task: "Fix checkout", project: "shop" });
    await world.observe({ kind: "turn_ended", givenTitle: "Cart" });
  });
  const history = async (...args) => (await gateway.cli(["history", "--type", "status", ...args])).stdout;
  expect(await history()).toMatch(/^\S+ \S+ {2}Fix checkout {2}shop .* Working\n\S+ \S+ {2}Cart +shop .* Completed/);
  expect(await history("--csv")).toMatch(/"ref","detail","title"\n.*,"Cart"\n.*,"Fix checkout"\n$/);
});
