import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { boardRows } from "../src/board-text.ts";
import { keyAmong, shortKeys } from "../src/find-session.ts";
import { summaryLines } from "../src/history/summary-text.ts";
import { LiveBoard } from "../src/live-board.ts";
import { detailLines } from "../src/session-text.ts";
import { statusLine } from "../src/status-line.ts";
import { screenLines } from "../src/watch-screen.ts";
import { NOW, session } from "./sessions.ts";

const UUID = "ec69279d-4093-4144-97db-449183881e28";
const wait = { id: "agent-7", deadline: new Date(NOW - 1000).toISOString(), next: "Check on it." };
const dialog = session(UUID, "needs_attention", {
  reason: "permission",
  title: "Fix the checkout total",
  branch: "fix-checkout",
  message: "Bash: npm run migrate -- --force",
  wait,
});
const lines = (sessions, width) => boardRows(sessions, { now: NOW, width, ids: shortKeys(sessions) }).flat();

test("at 80 columns the title leads, the question is whole, and a subagent's deadline is not the dialog's", () => {
  expect(lines([dialog, session("nightly", "waiting", { title: "Back up", agent: "backup", wait })], 80)).toEqual([
    "! Fix the checkout total  2m  shop · fix-checkout  claude-code  ec69279d",
    "  needs you: Bash: npm run migrate -- --force",
    "◷ Back up                 2m  shop · main          backup       nightly",
    "  waiting: overdue",
  ]);
  expect(detailLines(dialog, NOW)).toContain('  wait    "agent-7" is overdue. Then: Check on it.');
});

test("a long message keeps its question, and a long project gives way to the branch", () => {
  const message = `${"I have looked at the v2.1 schema. ".repeat(9)}Shall I drop the table? It is empty.`;
  const project = "a-repository-with-a-very-long-name-indeed";
  const asks = session(UUID, "needs_attention", { reason: "question", title: "Tidy ".repeat(20), project, message });
  const [first, second] = lines([asks], 80);
  expect(first).toMatch(/^! Tidy Tidy .* a-repos\S*… · main /);
  expect(second).toBe("  needs you: … Shall I drop the table? It is empty.");
});

const crowd = Array.from({ length: 30 }, (_, index) =>
  session(`${index}${UUID}`, index < 3 ? "needs_attention" : "working", {
    title: `T${index} 修复结账 👩‍👩‍👧 ${"long ".repeat(index)}`,
    machine: index % 2 ? "Studio" : "MB16",
    message: `M${index}\n\x1b[2J${"word ".repeat(60)}`,
  }),
);

test.each([
  [10, 3],
  [40, 8],
  [80, 24],
  [160, 12],
])("a screen of %i by %i never overflows, and shows the chosen session", (width, height) => {
  for (const chosen of [0, 14, 29]) {
    const screen = screenLines({ sessions: crowd, now: NOW, width, height, live: true, chosen, footer: ["keys"] });
    expect(screen).toHaveLength(height);
    expect(screen.filter((line) => stringWidth(line) > width || /\p{Cc}/u.test(line))).toEqual([]);
    expect(screen.find((line) => line.startsWith("›"))).toContain(width > 10 ? `T${chosen} ` : "›");
  }
});

test("twelve sessions fit 80 by 24, with every question", () => {
  const view = { sessions: crowd.slice(0, 12), now: NOW, width: 80, height: 24, live: true, footer: ["keys"] };
  expect(screenLines(view).join("\n")).toMatch(/M0 .*M1 .*M2 .*T11 /s);
});

test("the status line counts what is not acknowledged, and its name is only text to tmux and a prompt", () => {
  const named = { ...dialog, title: "#(ls) #[fg=red] 5% `id` $x | href=y" };
  const others = [session("a", "failed", { acknowledged: true }), session("b", "working"), session("c", "working")];
  expect(statusLine([named, ...others, session("d", "working", { stale: true })])).toBe(
    "!1 ∿2 …1 (ls) [fg=red] 5 id x hr…",
  );
  expect([statusLine(others), statusLine([])]).toEqual(["∿2", ""]);
});

test("every id that is shown names its session, and a start that fits several lists them", () => {
  const ids = ["01a2c307-34cc-7921", "01a2c307-3ec1-7283", UUID, "s1", "s10", "default", "-x", "a b"];
  const board = [...ids.map((id) => session(id, "working")), session("default", "working", { agent: "backup" })];
  const shown = shortKeys(board);
  expect(board.map(({ key }) => shown.get(key))).toEqual([
    ...["01a2c307-34", "01a2c307-3e", "ec69279d", "s1", "s10"],
    ...["MB16:claude-code:default", "MB16:claude-code:-x", "a%20b", "MB16:backup:default"],
  ]);
  for (const [key, id] of shown) expect(id === key ? key : keyAmong(board, id)).toBe(key);
  expect(() => keyAmong(board, "01a2")).toThrow(/fits 2 sessions.*\n.*01a2c307-34cc.*\n.*01a2c307-3ec1/);
  expect(keyAmong(board, "a b")).toBe("MB16:claude-code:a%20b");
  expect([keyAmong(board, ""), keyAmong(board, "zz")]).toEqual([undefined, undefined]);
});

test("a wide summary tells apart ids that begin alike", () => {
  const ids = ["ticket-101", "ticket-102", "01a2c307-34cc-7921", "01a2c307-3ec1-7283"];
  const summaries = ids.map((id) => ({ ...session(id, "failed"), outcome: "failed", at: dialog.since, ms: 0 }));
  const shown = summaryLines(summaries as never, 160).map((line) => line.split(/ {2,}/)[3]);
  expect(shown).toEqual(["ticket-101", "ticket-102", "01a2c307-34", "01a2c307-3e"]);
});

test("one session's text spells its status as the board does, so that one grep fits both", () => {
  expect(detailLines(dialog, NOW)).toContain("  status  needs you · permission, for 2m");
});

test("the bell is for a new question or failure, also one that came while the connection was lost", () => {
  const board = new LiveBoard();
  const rings = (each, retained = false) => {
    board.take(sessionTopic(each.key), JSON.stringify(each), retained);
    return board.takeNews();
  };
  board.reset();
  expect(rings(dialog, true)).toBe(false);
  expect(rings({ ...dialog, title: "Renamed" })).toBe(false);
  expect(rings(session("a", "failed"))).toBe(true);
  expect(rings(session("a", "completed"))).toBe(false);
  expect(rings(session("a", "needs_attention", { acknowledged: true }))).toBe(false);
  expect(rings(session("a", "needs_attention", { mutedUntil: dialog.since }))).toBe(false);
  board.reset();
  expect([rings(dialog, true), rings(session("a", "needs_attention"), true)]).toEqual([false, true]);
  board.take(
    TOPICS.gateway,
    JSON.stringify({ v: 1, online: true, time: dialog.since, quiet: true, utcOffset: 0 }),
    false,
  );
  expect(rings(session("a", "failed"))).toBe(false);
});
