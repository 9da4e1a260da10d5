import { describe, expect, test } from "vitest";
import { createDesk } from "./support/desk.ts";
import { RECORDINGS, recording } from "./support/recordings.ts";
import { isRegistered, replay } from "./support/replay.ts";

const NO_HOLDS = { HOLD: 0, DESK_WINDOW: 0 };
const LABELLED = RECORDINGS.filter(({ alerts, lines }) => alerts || lines.some((line) => "expect" in line));

const stateOf = ({ status, reason }) => [status, reason].filter(Boolean).join("/");

/** The boards that followed one another, each as its sessions' states. */
function story(seen) {
  const boards = seen.map(({ board }) => board.map(stateOf).sort().join(" + ") || "empty");
  return boards.filter((board, index) => board !== (boards[index - 1] ?? "empty"));
}

test("there are recordings of five agents to replay", () => {
  expect(new Set(LABELLED.map(({ agent }) => agent)).size).toBe(5);
});

describe.each([
  ["as it was recorded", () => 1, {}],
  ["with only the events that connect registers", (agent, line) => Number(isRegistered(agent, line)), {}],
  ["with the hook installed twice", () => 2, {}],
  ["with no text sent", () => 1, { sendText: false }],
])("a labelled recording, %s", (_, times, options) => {
  test.each(LABELLED.map((each) => [each.name, each]))("%s gives its states and alerts", async (_, played) => {
    const desk = createDesk(NO_HOLDS, options);
    const seen = await replay(desk, played, { times: (line) => times(played.agent, line) });
    for (const { t, expect: expected, board } of seen.filter((line) => "expect" in line)) {
      expect(board, `at ${t} ms`).toMatchObject(expected ? [{ ...expected, agent: played.agent }] : []);
    }
    await desk.advance("20s");
    const count = (type) => desk.alerts().filter((each) => each === type).length;
    if (played.alerts) expect({ completed: count("completed"), failed: count("failed") }).toEqual(played.alerts);
    const dialogs = story(seen).filter((board) => /permission|question/.test(board));
    expect(count("needs_attention")).toBe(dialogs.length);
  });
});

const codexError = (message) => ({
  type: "event_msg",
  payload: { type: "task_complete", error: { message: JSON.stringify({ error: { message } }) } },
});
const CANCELLED = { type: "info", content: "Request cancelled." };
const ABORTED = { type: "abort", data: { reason: "user_initiated" } };
const STOPPED = {
  type: "user",
  message: { content: [{ type: "text", text: "[Request interrupted by user for tool use]" }] },
};
const [DIALOG, INTERRUPTED] = ["needs_attention/permission", "needs_attention/interrupted"];

/** It declares a wait, uses one more tool, and ends its turn. */
const DECLARED_WAIT = ["working", "waiting", "working", "waiting"];

/** A name, what its agent writes to the transcript at a note, the boards in turn, and the alerts. */
const UNLABELLED = [
  [
    "claude-code/killed",
    {},
    ["working", "failed/no_verdict", "failed/no_verdict + working", "failed/no_verdict + failed/no_verdict"],
    ["failed", "failed"],
  ],
  ["claude-code/mcp-call", {}, DECLARED_WAIT, []],
  ["claude-code/mcp-rewrite", {}, DECLARED_WAIT, []],
  [
    "claude-code/mcp-clear-compact-resume",
    {},
    [...DECLARED_WAIT, ...[1, 2, 3].flatMap(() => ["waiting + working", "waiting + waiting"])],
    [],
  ],
  [
    "claude-code/v2.1.293-permission-denied",
    { "key Escape: deny": STOPPED },
    ["working", DIALOG, INTERRUPTED, "empty"],
    ["needs_attention"],
  ],
  [
    "codex/api-error",
    { "model API": codexError("Mock API failure") },
    ["working", "failed/error", "working", "failed/error", "empty"],
    ["failed", "failed"],
  ],
  ["codex/background-task", {}, ["working", "completed", "empty"], ["completed"]],
  [
    "codex/clear-compact-resume",
    {},
    [
      ...["working", "completed", "working", "completed", "completed + working", "completed + completed"],
      ...["completed", "empty", "working", "completed"],
    ],
    ["completed", "completed", "completed", "completed"],
  ],
  ["codex/mcp-call", {}, DECLARED_WAIT, []],
  ["codex/mcp-rewrite", {}, DECLARED_WAIT, []],
  ["codex/permission-auto-review", {}, ["working", DIALOG, "completed", "empty"], ["needs_attention", "completed"]],
  ["copilot/interrupt", { "key C-c": ABORTED }, ["working", INTERRUPTED, "empty"], []],
  ["copilot/mcp-rewrite", {}, DECLARED_WAIT, []],
  [
    "copilot/permission-denied",
    { "key Escape": ABORTED },
    ["working", DIALOG, INTERRUPTED, "empty"],
    ["needs_attention"],
  ],
  [
    "gemini/background-task",
    {},
    ["working", DIALOG, "working", "completed", "empty"],
    ["needs_attention", "completed"],
  ],
  [
    "gemini/clear-compact-resume",
    {},
    ["working", "completed", "empty", "working", "completed", "empty", "working", "completed"],
    ["completed", "completed", "completed"],
  ],
  ["gemini/interrupt", { "key Escape": CANCELLED }, ["working", INTERRUPTED, "empty"], []],
  ["gemini/mcp-rewrite", {}, DECLARED_WAIT, []],
  [
    "gemini/permission-denied",
    { "key Escape": CANCELLED },
    ["working", DIALOG, INTERRUPTED, "empty"],
    ["needs_attention"],
  ],
  ["opencode/mcp-rewrite", {}, DECLARED_WAIT, []],
];

describe("a recording whose hooks do not tell it all", () => {
  test("none is left out", () => {
    const others = RECORDINGS.filter((each) => !LABELLED.includes(each));
    expect(UNLABELLED.map(([name]) => name).sort()).toEqual(others.map(({ name }) => name).sort());
  });

  test.each(UNLABELLED)(
    "%s is made whole by transcripts, processes and the tool",
    async (name, writes, boards, alerts) => {
      const desk = createDesk(NO_HOLDS);
      const after = ({ note }, agent) => {
        for (const [start, line] of Object.entries(writes)) if (note?.startsWith(start)) agent.write(line);
      };
      const seen = await replay(desk, recording(name), { after });
      await desk.advance("20s");
      expect(story([...seen, { board: desk.world.sessions() }])).toEqual(boards);
      expect(desk.alerts()).toEqual(alerts);
      expect(desk.watches.size).toBe(0);
    },
  );
});
