import { mkdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { namesIn } from "../../../shared/files/src/index.ts";
import { scratchFolder } from "../../../test/support/cli.ts";
import { Backlog } from "../src/courier/backlog.ts";
import { firstSpool, pathIn } from "../src/paths.ts";
import { DIALOG, leave } from "./support/courier.ts";

describe("the spool", () => {
  const ACTIVITY = Array.from({ length: 30 }, () => ({ kind: "activity" }));
  function claimed(home, limit = undefined) {
    const backlog = new Backlog(firstSpool(home), (_, action) => action(), limit);
    backlog.open();
    backlog.takeIn();
    return backlog.queue;
  }

  test.each([
    ["while no courier runs", 10, undefined],
    ["while the gateway is away", undefined, 10],
  ])("is bounded %s, and gives up tool activity before a dialog or a result", (_, incomingLimit, queueLimit) => {
    const home = scratchFolder();
    leave(
      home,
      [{ kind: "prompt" }, { ...DIALOG, sessionId: "s2" }, ...ACTIVITY, { kind: "turn_ended" }],
      incomingLimit,
    );
    const kinds = claimed(home, queueLimit).entries.map(({ observation }) => observation.kind);
    expect(namesIn(pathIn(firstSpool(home), "queue"))).toHaveLength(10);
    expect(kinds.filter((kind) => kind !== "activity")).toEqual(["prompt", "blocked", "turn_ended"]);
  });

  const many = (count, each) => Array.from({ length: count }, (_, index) => each(index));
  const declared = (status) => ({ kind: "declared", declaration: { status } });

  describe.each([
    ["while no courier runs", 20, undefined],
    ["while the gateway is away", undefined, 20],
  ])("makes a flood pay for itself %s", (_, incomingLimit, queueLimit) => {
    test.each([
      ["another agent's questions", (n) => ({ ...declared("needs_attention"), agent: "script", sessionId: `j${n}` })],
      ["another agent's dialogs", (n) => ({ ...DIALOG, agent: "script", sessionId: `j${n}` })],
      ["results in another project", (n) => ({ kind: "turn_ended", project: "loop", sessionId: `j${n}` })],
      ["one session's reports", () => ({ ...declared("working"), sessionId: "loop" })],
    ])("when it is %s", (_, flood) => {
      const home = scratchFolder();
      const before = [DIALOG, { kind: "turn_ended", sessionId: "s2" }];
      leave(home, [...before, ...many(40, flood), { ...DIALOG, sessionId: "s3" }, ...many(9, flood)], incomingLimit);
      const ids = claimed(home, queueLimit).entries.map(({ observation }) => observation.sessionId);
      expect([ids.length, ids.filter((id) => id.startsWith("s"))]).toEqual([20, ["s1", "s2", "s3"]]);
    });
  });

  test("keeps an open question when a flood cannot be told from its agent, and drops answered ones", () => {
    const home = scratchFolder();
    const answered = (n) => [DIALOG, { kind: "unblocked" }].map((each) => ({ ...each, sessionId: `j${n}` }));
    const question = { kind: "turn_ended", message: "Which one?" };
    leave(home, [question, ...many(30, answered).flat(), ...many(30, (n) => ({ ...DIALOG, sessionId: `k${n}` }))]);
    const ids = claimed(home, 20).entries.map(({ observation }) => observation.sessionId);
    expect([ids[0], ids.filter((id) => id.startsWith("j"))]).toEqual(["s1", []]);
  });

  test("keeps an agent's questions in a flood that takes a new name for each report", () => {
    const home = scratchFolder();
    const flood = many(80, (n) => ({ kind: "turn_ended", agent: `job-${n}` }));
    leave(home, [...many(3, (n) => ({ ...DIALOG, sessionId: `s${n}` })), ...flood]);
    expect(claimed(home, 40).entries.filter(({ observation }) => observation.kind === "blocked")).toHaveLength(3);
  });

  test("keeps the newest when it is full of nothing but results", () => {
    const home = scratchFolder();
    leave(
      home,
      ["a", "b", "c"].map((sessionId) => ({ kind: "turn_ended", sessionId })),
    );
    expect(claimed(home, 2).entries.map(({ observation }) => observation.sessionId)).toEqual(["b", "c"]);
  });

  test("never repeats a number after a restart, and sets aside an entry that a power cut left empty", () => {
    const home = scratchFolder();
    leave(home, [DIALOG]);
    const before = claimed(home);
    const [{ seq }] = before.entries;
    before.remove(before.entries);
    writeFileSync(pathIn(firstSpool(home), "incoming", "0.prompt"), "");
    leave(home, [DIALOG]);
    const after = claimed(home);
    expect([after.id, after.entries.length, after.entries[0].seq > seq]).toEqual([before.id, 1, true]);
    expect(namesIn(pathIn(firstSpool(home), "unreadable"))).toEqual(["0.prompt"]);
  });

  test("does not let an entry that cannot be read hold up the dialog behind it", () => {
    const home = scratchFolder();
    mkdirSync(pathIn(firstSpool(home), "incoming", "0.prompt"), { recursive: true });
    leave(home, [DIALOG]);
    expect(claimed(home).entries).toMatchObject([{ observation: DIALOG }]);
  });
});
