import { cpSync } from "node:fs";
import { join } from "node:path";
import { batchSchema, parseInput } from "@agentbeacon/contract";
import { describe, expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { checkSpools } from "../src/doctor/spool.ts";
import { carry, DIALOG, leave } from "./support/courier.ts";
import { startStandIn, workstation } from "./support/workstation.ts";

/** The real engine behind a socket. `released` hides the fields that the first release does not know. */
async function startOffice({ released = false, mostBytes = Number.POSITIVE_INFINITY } = {}) {
  const fresh = () => createWorld({ HOLD: "0", DESK_WINDOW: "0" });
  const taken = [];
  const office = {
    world: fresh(),
    ...(await startStandIn(async ({ batch }) => {
      if (JSON.stringify(batch).length > mostBytes) return [413, "<html>Too large</html>"];
      const parsed = parseInput(batchSchema, { ...batch, after: released ? undefined : batch.after });
      taken.push(parsed);
      return [200, await office.world.engine.observe("MB16", parsed)];
    })),
    board: () => Object.fromEntries(office.world.sessions().map(({ sessionId, status }) => [sessionId, status])),
    rang: () => office.world.alerts.map(({ session }) => session.sessionId),
    /** Returns the function that puts a gateway as it is now in the place of the running one. */
    backUp() {
      const batches = [...taken];
      return async () => {
        const world = fresh();
        for (const batch of batches) await world.batch(batch);
        world.alerts.length = 0;
        office.world = world;
      };
    },
  };
  return office;
}

const alive = { leads: { process: { pid: process.pid, view: "elsewhere" } }, attended: true };
const of = (sessionId, ...observations) => observations.map((each) => ({ ...alive, ...each, sessionId }));
const PROMPT = { kind: "prompt", task: "Fix checkout" };

describe.each([
  ["this version", false],
  ["the first release", true],
])("with a gateway of %s", (_, released) => {
  test("a home folder and its copy each get every dialog through, and doctor tells of the copy", async () => {
    const office = await startOffice({ released });
    const [original, copy] = [workstation(office), workstation(office)];
    leave(original.home, of("a0", PROMPT));
    carry(original);
    await expect.poll(() => original.spool().waiting).toBe(0);
    cpSync(join(original.home, "spool/numbering.json"), join(copy.home, "spool/numbering.json"));
    carry(copy);
    for (const round of [1, 2, 3]) {
      leave(copy.home, of(`b${round}`, DIALOG));
      await expect.poll(office.rang).toContain(`b${round}`);
      leave(original.home, of(`a${round}`, DIALOG));
      await expect.poll(office.rang).toContain(`a${round}`);
    }
    expect(office.rang()).toHaveLength(6);
    expect(checkSpools(original.home)).toMatchObject([{ state: "warning", detail: expect.stringContaining("copy") }]);
  });
});

describe("a gateway that has forgotten", () => {
  async function afternoon() {
    const office = await startOffice();
    const machine = workstation(office);
    const emptied = office.backUp();
    const send = async (...observations) => {
      leave(machine.home, observations.flat());
      await expect.poll(() => machine.spool().waiting).toBe(0);
    };
    const courier = carry(machine);
    await send(of("asks", PROMPT), of("answered", PROMPT, DIALOG), of("closed", PROMPT, DIALOG), of("done", PROMPT));
    const restored = office.backUp();
    await send(
      of("asks", DIALOG, { kind: "activity" }, { ...DIALOG, message: "Bash: terraform apply" }),
      of("answered", { kind: "activity" }),
      of("closed", { kind: "turn_ended" }, { kind: "ended" }),
      of("done", { kind: "turn_ended", message: "Fixed." }),
      of("brief", PROMPT, { kind: "turn_ended" }, { kind: "ended", attended: false }),
    );
    return { office, machine, courier, forget: { emptied, restored } };
  }
  const BOARD = { asks: "needs_attention", answered: "working", done: "completed" };

  test.each(["restored", "emptied"])("is told what is open once it is %s, and rings only for that", async (how) => {
    const { office, forget } = await afternoon();
    await forget[how]();
    await expect.poll(office.board).toEqual(BOARD);
    await office.world.advance("5s");
    expect(office.world.alerts).toMatchObject([{ text: "Bash: terraform apply", session: { task: "Fix checkout" } }]);
  });

  test("is told by the next courier, before that one's own news", async () => {
    const { office, machine, courier, forget } = await afternoon();
    await courier.stop();
    await forget.restored();
    leave(machine.home, of("new", DIALOG));
    carry(machine);
    await expect.poll(office.board).toEqual({ ...BOARD, new: "needs_attention" });
  });
});

describe("on a link that carries little", () => {
  test("the batch shrinks until it gets through, and every result arrives", async () => {
    const office = await startOffice({ mostBytes: 3000 });
    const machine = workstation(office);
    const ids = Array.from({ length: 60 }, (_, index) => `s${index}`);
    leave(
      machine.home,
      ids.map((sessionId) => ({ kind: "turn_ended", message: "x".repeat(300), sessionId })),
    );
    await carry(machine).finished;
    expect(Object.keys(office.board())).toHaveLength(60);
  });

  test("old tool activity is left behind, but not the activity that answered a dialog", async () => {
    const office = await startOffice();
    const machine = workstation(office);
    const tools = Array.from({ length: 100 }, (_, n) => ({
      kind: "activity",
      call: `c${n >> 1}`,
      finished: n % 2 > 0,
    }));
    leave(machine.home, [...of("busy", PROMPT, { ...DIALOG, call: "c9" }, ...tools), ...of("asks", ...tools, DIALOG)]);
    carry(machine);
    await expect.poll(office.board).toEqual({ busy: "working", asks: "needs_attention" });
    expect(office.requests.flatMap(({ batch }) => batch.observations).length).toBeLessThan(12);
  });
});
