import { existsSync } from "node:fs";
import { setImmediate as turn } from "node:timers/promises";
import { askNewsSchema, parseInput, UserError } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { saveConnection } from "../../../../shared/client/src/connection.ts";
import { readJson, writeJson } from "../../../../shared/files/src/index.ts";
import { scratchFolder } from "../../../../test/support/cli.ts";
import { createWorld } from "../../../../test/support/world.ts";
import { askPath } from "../../src/answering/ask-files.ts";
import { AskCarrier } from "../../src/answering/carrier.ts";
import { holdAsk } from "../../src/answering/held-ask.ts";
import { follow } from "../../src/courier/watches.ts";
import { spoolFor } from "../../src/spool/choose.ts";

const SESSION = { agent: "claude-code", sessionId: "s1" };

/**
 * The real gateway's engine, carrier and holders, with a scripted agent. Nothing moves between them until a step says
 * so, which lets any step overtake any other.
 */
function createRace() {
  const world = createWorld({ HOLD: 0 });
  const home = scratchFolder();
  saveConnection(home, { url: "http://127.0.0.1:1", token: "t", headers: {}, answers: "dialogs" });
  const spool = spoolFor(home, {});
  const backlog = { watches: new Map(), queue: { entries: [] } };
  const [dialogs, spooled, inFlight] = [[], [], []];
  let [seq, listeners, hangUp, carrier] = [0, [], null, null];
  const link = { current: undefined, on: (listener) => listeners.push(listener) };
  const tell = (event) => listeners.map((listener) => listener(event));
  const pick = (index) => dialogs.at(-1 - (index % dialogs.length));

  function spoolOne(fields) {
    const observation = { ...SESSION, attended: true, at: world.now() + ++seq, ...fields };
    spooled.push({ seq, observation });
    return observation.at;
  }
  function takeIn() {
    for (const entry of spooled.splice(0)) {
      follow(backlog.watches, entry);
      backlog.queue.entries.push(entry);
    }
  }
  function endDialog(dialog) {
    dialog.isOpen = false;
    spoolOne({ kind: "activity", call: dialog.call, finished: true });
  }

  const steps = {
    open(index) {
      const call = `command ${index % 2}`;
      if (dialogs.some((dialog) => dialog.isOpen && dialog.call === call)) return;
      const at = spoolOne({ kind: "blocked", reason: "permission", call });
      const held = holdAsk({ ...SESSION, spool, call, at, sendText: true, draft: { kind: "permission", text: call } });
      dialogs.push({ call, held, isOpen: true, lives: true, accepted: [], applied: [] });
    },
    terminal: (index) => pick(index)?.isOpen && endDialog(pick(index)),
    async send() {
      takeIn();
      const entries = backlog.queue.entries.splice(0);
      await world.observe(entries.map(({ observation }) => ({ ...observation, at: world.now() })));
      carrier.offerAgain();
    },
    async look() {
      carrier.look(true);
      while (carrier.isBusy) await turn();
    },
    async tap(index) {
      const dialog = pick(index >> 1);
      const answers = [{ decision: "allow" }, { decision: "deny", message: `for ${dialog?.held.id}` }];
      // Two devices at once.
      const taps = (index % 2 ? answers : answers.toReversed()).map(async (answer) => {
        await world.engine.asks.answer(dialog?.held.id ?? "none", answer, "phone");
        dialog.accepted.push(answer);
      });
      for (const { reason } of await Promise.allSettled(taps)) if (reason) expect(reason).toBeInstanceOf(UserError);
    },
    arrive: () => inFlight.splice(0).map(tell),
    /** The stream says all that it has said, and keeps it to say again. */
    repeat: () => inFlight.map(tell),
    /** An answer comes under another dialog's id, as a faulty gateway might send it. */
    misaddress(index) {
      const { data } = inFlight.find(({ name }) => name === "answer") ?? {};
      const other = pick(index);
      if (!data || data.id === other.held.id) return;
      other.isMisled = true;
      tell({ name: "answer", data: { ...data, id: other.held.id } });
    },
    async apply(index) {
      const dialog = pick(index);
      if (!dialog?.lives || !existsSync(askPath(spool, dialog.held.id, "answer"))) return;
      const answer = await dialog.held.answer;
      if (!answer || !dialog.isOpen) return dialog.held.close("gone");
      dialog.applied.push(answer);
      dialog.held.close("applied");
      endDialog(dialog);
    },
    killHolder(index) {
      const dialog = pick(index);
      const path = dialog && askPath(spool, dialog.held.id, "ask");
      if (!path || !existsSync(path)) return;
      dialog.lives = false;
      writeJson(path, { ...readJson(path), holder: { pid: process.pid, started: "another process" } });
    },
    disconnect() {
      hangUp?.();
      link.current = undefined;
      inFlight.length = 0;
    },
    connect() {
      steps.disconnect();
      const name = `link-${String(++seq).padStart(16, "0")}`;
      const post = (_path, body) => world.engine.asks.hear("MB16", parseInput(askNewsSchema, body));
      const send = (name, data) => inFlight.push({ name, data });
      hangUp = world.engine.links.open({ machine: "MB16", name, rights: ["report"], send });
      link.current = { name, post };
      steps.arrive();
    },
    async restartGateway() {
      steps.disconnect();
      await world.restart();
    },
    async restartCourier() {
      await carrier?.stop();
      listeners = [];
      carrier = new AskCarrier({
        spool,
        backlog,
        link,
        takeIn,
        wake() {},
        warn: (error) => expect.fail(String(error)),
      });
      carrier.start();
      steps.connect();
    },
    async settle() {
      await steps.send();
      for (const _ of [0, ...dialogs]) await steps.look();
    },
  };
  function stateOf({ held }) {
    try {
      return world.engine.asks.read(held.id).state;
    } catch (error) {
      return error.code;
    }
  }
  async function end() {
    await carrier.stop();
    for (const { held } of dialogs) held.close("gone");
    await world.engine.stop();
  }
  spoolOne({ kind: "prompt" });
  return { steps, dialogs, stateOf, end };
}

const WEIGHTS = {
  ...{ open: 5, settle: 5, tap: 6, arrive: 3, apply: 3, terminal: 2, send: 1, look: 1, repeat: 1, misaddress: 1 },
  ...{ killHolder: 1, disconnect: 1, connect: 2, restartGateway: 1, restartCourier: 1 },
};
const step = fc.tuple(
  fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) }))),
  fc.nat(3),
);

test("under races, restarts and kills, no dialog gets another's answer, or two, or one that nobody gave", async () => {
  const seen = { applied: 0, tooLate: 0 };
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (script) => {
      const { steps, dialogs, stateOf, end } = createRace();
      function check() {
        for (const dialog of dialogs) {
          expect(dialog.accepted.length).toBeLessThanOrEqual(1);
          if (dialog.applied.length > 0) expect(dialog.applied).toEqual(dialog.accepted);
          if (stateOf(dialog) === "applied") expect(dialog.applied).toHaveLength(1);
        }
      }
      try {
        await steps.restartCourier();
        for (const [name, index] of script) {
          await steps[name](index);
          check();
        }
        // Once all is well again, every answer that was taken reaches its dialog, unless that has closed.
        const owed = dialogs.filter((each) => each.isOpen && each.lives && !each.isMisled && each.accepted.length > 0);
        for (const name of ["connect", "settle", "arrive"]) await steps[name]();
        for (const index of dialogs.keys()) await steps.apply(index);
        await steps.settle();
        check();
        expect(owed.map(stateOf)).toEqual(owed.map(() => "applied"));
        expect(dialogs.map(stateOf)).not.toContain("sent");
        seen.applied += dialogs.filter(({ applied }) => applied.length > 0).length;
        seen.tooLate += dialogs.filter(({ accepted, applied }) => accepted.length > applied.length).length;
      } finally {
        await end();
      }
    }),
    { seed: 19, numRuns: Number(process.env.AGENTBEACON_TEST_RACES ?? 30) },
  );
  expect(Math.min(seen.applied, seen.tooLate)).toBeGreaterThan(0);
});
