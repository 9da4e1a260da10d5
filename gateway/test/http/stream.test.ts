import { Writable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { byUrgency } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { createWorld } from "../../../test/support/world.ts";
import { Board } from "../../src/engine/board.ts";
import { boardJson, sendBoard } from "../../src/http/board-json.ts";
import { streamBoard } from "../../src/http/stream.ts";
import { PIECE_BYTES } from "../../src/paced-writer.ts";

const SESSIONS = 300;
const report = (sessionId, step) => ({ status: "working", sessionId, message: `${step} ${"修 ".repeat(450)}` });
const everySession = (world, step) =>
  Promise.all(Array.from({ length: SESSIONS }, (_, id) => world.report(report(id, step))));

async function fullWorld() {
  const world = createWorld();
  await everySession(world, 0);
  return world;
}

/** Calls a route for a reader that takes nothing until `thaw`. */
function open({ engine }, route = streamBoard) {
  let [text, isFrozen, pending] = ["", true, () => {}];
  const outgoing = new Writable({
    decodeStrings: false,
    write(chunk, _encoding, done) {
      text += chunk;
      if (isFrozen) pending = done;
      else done();
    },
  });
  onTestFinished(() => void outgoing.destroy());
  const services = { engine, access: { on: () => () => {} }, stopping: new AbortController().signal };
  route({ env: { incoming: {}, outgoing: Object.assign(outgoing, { writeHead() {} }) }, var: {} }, services);
  return {
    outgoing,
    text: () => text,
    events: () =>
      Array.from(text.matchAll(/^event: (\w+)\ndata: (.*)\n\n/gm), ([, name, data]) => [name, JSON.parse(data)]),
    thaw() {
      isFrozen = false;
      pending();
    },
  };
}

test("a slow page gets the board as it was when it connected, then every change since, in order", async () => {
  const world = await fullWorld();
  const sessions = world.sessions();
  const page = open(world);
  const changed = [];
  for (let step = 1; step <= 200; step++) {
    changed.push((await world.report(report(SESSIONS - (step % 7), step))).session);
    if (step === 150) {
      expect(page.outgoing.writableLength).toBeLessThan(1.1 * PIECE_BYTES);
      page.thaw();
    }
  }
  const changes = () => page.events().flatMap(([name, data]) => (name === "session" ? data : []));
  await expect.poll(() => changes().length).toBe(changed.length);
  expect(changes()).toEqual(changed);
  const opening = `retry: 1000\n\nevent: board\ndata: ${JSON.stringify({ sessions })}\n\nevent: summary\n`;
  expect(page.text().slice(0, opening.length)).toBe(opening);
  expect(page.events()[2][0]).toBe("gateway");
});

test("a session is turned into JSON once for all pages, also when the board changes as they connect", async () => {
  const world = await fullWorld();
  const quiet = world.sessions().filter(({ sessionId }) => sessionId !== "0");
  const stringify = vi.spyOn(JSON, "stringify");
  onTestFinished(() => stringify.mockRestore());
  const pages = [];
  for (let step = 1; step <= 10; step++) {
    pages.push(open(world));
    pages.at(-1).thaw();
    await world.report(report(0, step));
  }
  while (!pages.every((page) => page.text().includes("event: gateway"))) await turn();
  expect(stringify.mock.calls.filter(([value]) => quiet.includes(value) || value?.sessions)).toHaveLength(quiet.length);
});

test("a page that falls megabytes behind is cut off, and one that keeps up is not", async () => {
  const world = await fullWorld();
  const [frozen, steady] = [open(world), open(world)];
  steady.thaw();
  for (let step = 1; step <= 14; step++) await everySession(world, step);
  expect([frozen.outgoing.destroyed, steady.outgoing.destroyed]).toEqual([true, false]);
});

test("the list of sessions is the board as it was asked for, and is not held whole for a slow reader", async () => {
  const world = await fullWorld();
  const sessions = world.sessions();
  const caller = open(world, sendBoard);
  await everySession(world, 1);
  expect(caller.outgoing.writableLength).toBeLessThan(1.1 * PIECE_BYTES);
  caller.thaw();
  await expect.poll(() => caller.outgoing.writableFinished).toBe(true);
  expect(caller.text()).toBe(JSON.stringify({ sessions }));
});

test("HEAD, as an uptime monitor sends it, is answered for the list and for the stream", async () => {
  const { url, token, process } = await startGateway();
  for (const path of ["sessions", "stream"]) {
    const headers = { authorization: `Bearer ${token}` };
    expect((await fetch(`${url}/api/v1/${path}`, { method: "HEAD", headers })).status).toBe(200);
  }
  expect(process.stderr).not.toContain("ERR_HTTP_HEADERS_SENT");
});

test.each([0, 1, 2, 3])("a board of %i sessions that each fill a piece is whole JSON", (length) => {
  const sessions = Array.from({ length }, () => ({ message: "x".repeat(PIECE_BYTES) }));
  const next = boardJson(sessions);
  expect(Array.from({ length: 5 }, next).join("")).toBe(JSON.stringify({ sessions }));
});

test("the board is in order after any changes, whenever it was last read", () => {
  const change = fc.record({ key: fc.nat(8), rank: fc.option(fc.nat(3)), again: fc.boolean(), read: fc.boolean() });
  const property = fc.property(fc.array(change, { size: "medium" }), (changes) => {
    const board = new Board();
    for (const [episode, { key, rank, again, read }] of changes.entries()) {
      const session = rank === null ? null : { rank, since: "", episode, status: "working" };
      board.put((again && board.get(key)) || { facts: { key }, session, dueAt: Number.POSITIVE_INFINITY });
      const expected = [...board.all()].map((live) => live.session).sort(byUrgency);
      if (read) expect(board.sessions()).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 16 });
});
