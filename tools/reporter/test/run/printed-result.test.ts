import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { agentOf } from "../../src/run/agent-name.ts";
import { LONGEST_LINE, readLines } from "../../src/run/lines.ts";
import { readResult } from "../../src/run/printed-result.ts";
import { RECORDINGS } from "./support/shell.ts";

const recorded = (name) => readFileSync(RECORDINGS + name, "utf8");
const SUCCESS = JSON.parse(recorded("claude-success.json"));
const DONE = "Done: all tests pass.";

function resultOf(output) {
  const reader = readResult();
  reader.write(Buffer.from(output));
  reader.end();
  return reader.result();
}

test.each([
  ["claude-success.json", { outcome: "completed", message: DONE, cost: "under $0.01" }],
  ["claude-api-error.json", { outcome: "failed", message: "API Error: 400 Error: usage limit" }],
  [
    "claude-refused.jsonl",
    { outcome: "completed", message: DONE, cost: "under $0.01", refused: "Bash: touch build.txt" },
  ],
  ["codex-success.jsonl", { outcome: "completed", message: DONE, cost: "10 tokens in, 5 out" }],
  ["codex-api-error.jsonl", { outcome: "failed", message: "Error: usage limit" }],
  [
    "codex-refused.jsonl",
    { outcome: "completed", message: DONE, cost: "20 tokens in, 10 out", refused: "/bin/bash -lc 'touch build.txt'" },
  ],
])("the result in %s is read", (name, expected) => {
  expect(resultOf(recorded(name))).toEqual(expected);
});

test.each([
  ["among a script's other lines", (json) => `Ticket 7\n{not json\n[1/3] build\n${JSON.stringify(json)}\nbye\n`],
  ["with no final line break", (json) => JSON.stringify(json)],
  ["with Windows line ends", (json) => `${JSON.stringify(json, null, 2).replaceAll("\n", "\r\n")}\r\n`],
  ["indented by jq", (json) => `${JSON.stringify(json, null, 2)}\n`],
  ["indented, and broken inside a text", (json) => JSON.stringify(json, null, 2).replace("修", "修\n")],
  ["in the array of --verbose", (json) => JSON.stringify([{ type: "system" }, json])],
  ["after an earlier turn's result", (json) => `${recorded("claude-success.json")}${JSON.stringify(json)}\n`],
])("a result is found %s", (_, print) => {
  const json = { ...SUCCESS, is_error: true, result: "修复 🚀", total_cost_usd: 1.234 };
  expect(resultOf(print(json))).toEqual({ outcome: "failed", message: "修复 🚀", cost: "$1.23" });
});

test("running out of turns is a failure, whatever is_error says", () => {
  const output = JSON.stringify({ type: "result", subtype: "error_max_turns", is_error: false });
  expect(resultOf(output)).toEqual({ outcome: "failed", message: "It ended with error_max_turns." });
});

test("a Codex turn that never ends has failed, and one that recovers from an error has not", () => {
  const [start, rest] = recorded("codex-success.jsonl").split(/(?<="turn.started"}\n)/);
  expect(resultOf(start).outcome).toBe("failed");
  expect(resultOf(`${start}{"type":"error","message":"Reconnecting... 1/5"}\n${rest}`).outcome).toBe("completed");
});

test("other programs' JSON, and a result that a tool's output merely quotes, are no result", () => {
  const quoted = { type: "user", message: { content: [{ type: "result", is_error: true }] } };
  const output = ['{"type":"error","message":"lint"}', '{"type":"result","value":3}', "[]", JSON.stringify(quoted)];
  expect(resultOf(output.join("\n"))).toBeUndefined();
});

test.each([
  ["is cut short", (json) => `[${json},`],
  ["is followed by other text on its line", (json) => `${json} and so on`],
  ["is indented, and cut short by another document", (json) => `[\n  ${json}\n{}\n]`],
  ["begins in mid-line", (json) => `log: ${json}`],
])("a result is none in a document that %s", (_, print) => {
  const failure = JSON.stringify({ ...SUCCESS, is_error: true });
  expect(resultOf(print(failure))).toBeUndefined();
  expect(resultOf(`${recorded("claude-success.json")}\n${print(failure)}\n{}\n`).outcome).toBe("completed");
});

test("a failure is found at the end of a document of any length", () => {
  const reader = readResult();
  const chunk = Buffer.alloc(LONGEST_LINE / 64, "x");
  reader.write(Buffer.from('[{"type":"user","message":{"content":"'));
  for (let count = 0; count <= 64; count++) reader.write(chunk);
  reader.write(Buffer.from(`"}},${JSON.stringify({ ...SUCCESS, is_error: true })}]\n`));
  expect(reader.result().outcome).toBe("failed");
});

test("lines are the same wherever the chunks break", () => {
  const line = fc.string({ unit: fc.constantFrom("a", "修", "🚀", "\r", "\u2028") });
  const property = fc.property(fc.array(line, { minLength: 1 }), fc.integer({ min: 1, max: 20 }), (given, size) => {
    const seen = [];
    const lines = readLines((each) => seen.push(each), expect.unreachable);
    const bytes = Buffer.from(given.join("\n"));
    for (let at = 0; at < bytes.length; at += size) lines.write(bytes.subarray(at, at + size));
    lines.end();
    expect(seen).toEqual(given);
  });
  fc.assert(property, { seed: 6 });
});

test("a line past the limit is skipped with a warning, and the next is read", () => {
  const seen = [];
  const lines = readLines(seen.push.bind(seen), seen.push.bind(seen));
  const chunk = Buffer.alloc(LONGEST_LINE / 64, "x");
  for (let count = 0; count <= 64; count++) lines.write(chunk);
  lines.write(Buffer.from("\nnext\n"));
  expect(seen).toEqual([expect.stringContaining("over the limit of 64 MB"), "next"]);
});

test.each([
  [["/usr/local/bin/claude", "-p", "ask codex"], "claude-code"],
  [["npx", "-y", "@openai/codex", "exec"], "codex"],
  [["env", "KEY=secret", "timeout", "1h", "kiro-cli", "acp"], "kiro"],
  [["make", "claude"], "make"],
  [["bash", "./tickets.sh"], "tickets.sh"],
  [["bash", "-lc", "deploy --password secret"], "bash"],
  [["node", "-p", "secret()"], "node"],
  [["env", "-S", "deploy --password secret"], "env"],
])("%j is shown as %s", (command, name) => {
  expect(agentOf(command)).toBe(name);
});
