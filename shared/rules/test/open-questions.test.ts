import fc from "fast-check";
import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const actor = fc.constantFrom(undefined, undefined, "a", "b");
const subagent = fc.constantFrom("a", "b");
const call = fc.constantFrom("one", "two");
const kind = (name, fields = {}) => fc.record({ kind: fc.constant(name), ...fields });
const TASKS = [
  { id: "a", type: "subagent" },
  { id: "b", type: "subagent" },
  { id: "server", type: "shell" },
  { id: "tick", type: "subagent", wakesInMs: 60_000 },
];

const move = fc.oneof(
  kind("prompt", { automatic: fc.boolean(), scheduled: fc.boolean() }),
  kind("activity", { actor, call: fc.option(call, { nil: undefined }), finished: fc.boolean() }),
  { weight: 2, arbitrary: kind("blocked", { actor, call, reason: fc.constantFrom("permission", "question") }) },
  kind("unblocked", { actor, call }),
  kind("interrupted"),
  kind("task_started", { background: fc.constantFrom(...TASKS) }),
  kind("task_ended", { id: subagent }),
  {
    weight: 3,
    arbitrary: kind("turn_ended", {
      closing: fc.constantFrom("blocked", "dialog", "done", "done"),
      background: fc.option(fc.subarray(TASKS), { nil: undefined }),
    }),
  },
  kind("declared", { actor, declaration: fc.record({ status: fc.constantFrom("completed", "working") }) }),
  fc.record({ advance: fc.constantFrom("5s", "11m", "45m") }),
  fc.record({ ack: fc.constant(true) }),
);

/** What a person at the terminal would find open. It knows only what answers a question, and nothing of the rules. */
class Terminal {
  dialogs = [];
  closingQuestion = false;
  interrupted = false;

  close(matches) {
    const closed = this.dialogs.filter(matches);
    this.dialogs = this.dialogs.filter((dialog) => !closed.includes(dialog));
    return closed;
  }

  take({ kind, actor, call, reason, id, automatic, background }) {
    const own = (dialog) => dialog.actor === actor;
    if (kind === "blocked" && !this.dialogs.some((dialog) => own(dialog) && dialog.call === call)) {
      this.dialogs.push({ actor, call, reason });
    }
    if (kind === "activity" || kind === "unblocked") {
      const answered = this.close((dialog) => own(dialog) && (!call || dialog.call === call));
      if (!actor && answered.some((dialog) => dialog.reason === "question")) this.closingQuestion = false;
    }
    if (kind === "prompt" && automatic) for (const dialog of this.dialogs) dialog.earlier = true;
    else if (["prompt", "interrupted", "declared"].includes(kind)) this.close(own);
    if (kind === "turn_ended") this.close((dialog) => own(dialog) && !dialog.earlier);
    if (kind === "task_ended") this.close((dialog) => dialog.actor === id);
    if (background?.some) this.close((dialog) => dialog.actor && !background.some((task) => task.id === dialog.actor));
    if (kind === "interrupted" || (kind === "prompt" && !automatic)) this.closingQuestion = false;
  }
}

test.each([true, false])(
  "whatever several actors do, a question stays until it is answered, and nothing completes over it (attended: %s)",
  async (attended) => {
    const property = fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 30 }), async (moves) => {
      const world = createWorld({ HOLD: 0, DESK_WINDOW: 0, KEEP_ACKNOWLEDGED: "7d", RUN_DEADLINE: "7d" });
      const terminal = new Terminal();
      let saidDone = false;
      await world.observe({ kind: "prompt", attended });
      for (const [index, each] of moves.entries()) {
        const told = world.alerts.length;
        // An agent can end only a turn that is under way. After an interruption, only a prompt begins one.
        const isIdle = terminal.interrupted;
        if (each.advance) await world.advance(each.advance);
        else if (each.ack) await world.ack({ all: true });
        else if (!(isIdle && !each.actor && each.kind !== "prompt" && !each.kind.startsWith("task_"))) {
          await world.observe({ ...each, message: index % 3 > 0 ? `Step ${index}` : "The same again" });
          terminal.take(each);
          if (each.kind === "prompt" || each.kind === "interrupted") terminal.interrupted = each.kind === "interrupted";
          if (each.kind === "declared" && !each.actor) saidDone = each.declaration.status === "completed";
          if (each.kind === "prompt") saidDone = false;
          // The agent's own report of its result outranks how its last message reads.
          terminal.closingQuestion ||= each.closing === "dialog" || (each.closing === "blocked" && !saidDone);
        }
        if (terminal.dialogs.length === 0 && !terminal.closingQuestion) continue;
        expect(["permission", "question"]).toContain(world.session()?.reason);
        expect(world.alerts.slice(told).filter(({ type }) => type === "completed")).toEqual([]);
      }
    });
    await fc.assert(property, { seed: 20_300_115, numRuns: 100 });
  },
);
