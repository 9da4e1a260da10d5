// A display is not flashed again when its gateway is upgraded. These are the rules by which version 0.1.0 of the
// firmware reads a message, or skips it. They are never changed.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";

const SESSION_TOPIC = /^agentbeacon\/v1\/sessions(\/[\w.%~-]{1,96}){3}$/;
const PAYLOAD_BYTES = 1024;
const DEEPEST = 8;
/** The parser's memory: 40 bytes for each value, and each name and text rounded up to 8. */
const PARSER_BYTES = 70 * 40 + 2 * PAYLOAD_BYTES;

const v = z.literal(1);
const time = z.string().regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
const text = z.string().nullable();
const SCHEMAS = {
  sessions: z.object({
    v,
    status: z.enum(["needs_attention", "failed", "completed", "working", "waiting"]),
    rank: z.int().min(0).max(5),
    episode: z.int().min(0),
    since: time,
    acknowledged: z.boolean(),
    stale: z.boolean(),
    wait: z.object({ deadline: time }).nullable(),
    ...Object.fromEntries(
      ["machine", "agent", "project", "branch", "task", "message", "reason"].map((name) => [name, text]),
    ),
  }),
  summary: z.object({ v, counts: z.record(z.string(), z.int()), deliveryFailing: z.boolean() }),
  gateway: z.object({ v, online: z.boolean(), time, quiet: z.boolean(), utcOffset: z.int() }),
};

const membersOf = (value) => (typeof value === "object" && value ? Object.entries(value) : []);
const depthOf = (value) => Math.max(0, ...membersOf(value).map(([, member]) => 1 + depthOf(member)));
const textBytes = (value) => (typeof value === "string" ? Buffer.byteLength(JSON.stringify(value)) + 7 : 0);
const parserBytes = (value) =>
  membersOf(value).reduce((sum, [name, member]) => sum + textBytes(name) + parserBytes(member), 40 + textBytes(value));

test("the first release's display can read all that this gateway publishes, and its press is taken", async () => {
  const gateway = await startGateway();
  const display = await gateway.subscribe(["sessions/#", "summary", "gateway"].map((name) => `agentbeacon/v1/${name}`));
  for (const body of readFileSync(new URL("fixtures/batches.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")) {
    await gateway.call("/api/v1/observations", { body });
  }
  const long = '"Ж🚀'.repeat(30);
  const texts = { agent: long, sessionId: long, project: long, branch: long, task: long, message: long.repeat(9) };
  await gateway.report({ ...texts, status: "waiting", wait: { id: long, deadline: "20m", next: long } });
  const hook = (event) =>
    gateway.cli(["hook", "claude-code"], { input: JSON.stringify({ session_id: "s1", cwd, ...event }) });
  const cwd = scratchFolder();
  await hook({ hook_event_name: "UserPromptSubmit", prompt: `Mend ${long}` });
  await hook({ hook_event_name: "Stop", last_assistant_message: `${long.repeat(9)}. Which one should I keep?` });
  const asking = () => [...display.latest.values()].find((payload) => payload?.sessionId === "s1");
  await expect.poll(asking).toMatchObject({ status: "needs_attention", title: expect.any(String) });
  await gateway.call("/api/v1/mute", { body: { all: true } });
  await expect.poll(asking).toHaveProperty("mutedUntil");

  display.client.publish("agentbeacon/v1/commands/ack", `{"key":"${asking().key}","episode":${asking().episode}}`, {
    qos: 1,
  });
  await expect.poll(asking).toMatchObject({ acknowledged: true });

  for (const { topic, payload, bytes } of display.messages.filter(({ payload }) => payload)) {
    const kind = topic.split("/")[2];
    if (kind === "sessions") expect(topic).toMatch(SESSION_TOPIC);
    expect(SCHEMAS[kind].safeParse(payload).error).toBeUndefined();
    expect(bytes).toBeLessThanOrEqual(PAYLOAD_BYTES);
    expect(depthOf(payload)).toBeLessThanOrEqual(DEEPEST);
    expect(parserBytes(payload)).toBeLessThanOrEqual(PARSER_BYTES);
  }
});
