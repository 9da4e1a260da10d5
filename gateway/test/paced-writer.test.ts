import { Writable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { PacedWriter, PIECE_BYTES, STALL_MS } from "../src/paced-writer.ts";

/** A reader of `pieces` pieces. A frozen one takes one only at each `read`. */
function reader(pieces, { frozen = false } = {}) {
  const state = { left: pieces, taken: 0, read: () => {} };
  const stream = new Writable({
    write(_chunk, _encoding, done) {
      if (frozen) state.read = done;
      else done();
    },
  });
  onTestFinished(() => void stream.destroy());
  const writer = new PacedWriter(stream, () => {
    if (state.left === 0) return undefined;
    state.left--;
    state.taken++;
    return Buffer.alloc(PIECE_BYTES);
  });
  writer.wake();
  return Object.assign(state, { stream, writer });
}

function stopClock() {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
}

test("when other work makes turns long, a reader gets more than one piece in each", async () => {
  stopClock();
  const page = reader(10);
  await Promise.resolve();
  vi.advanceTimersByTime(100);
  await turn();
  expect(page.taken).toBe(10);
});

test("a crowd of readers shares one piece for each turn of the event loop, and all are served", async () => {
  stopClock();
  const crowd = Array.from({ length: 20 }, () => reader(10));
  const taken = () => crowd.reduce((sum, each) => sum + each.taken, 0);
  await turn();
  while (taken() < 200) {
    const before = taken();
    await turn();
    expect(taken() - before).toBeLessThanOrEqual(1);
    expect(Math.max(...crowd.map(({ left }) => left)) - Math.min(...crowd.map(({ left }) => left))).toBeLessThan(2);
  }
});

test("news does not wait in line behind a crowd", async () => {
  const steady = reader(0);
  for (let count = 0; count < 20; count++) reader(10);
  await turn();
  steady.left = 1;
  steady.writer.wake();
  await Promise.resolve();
  expect(steady.taken).toBe(1);
});

test("one piece is held for a frozen reader, which is cut off in the end, while a slow one is not", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const [frozen, slow] = [reader(10, { frozen: true }), reader(10, { frozen: true })];
  const errors = [];
  frozen.stream.on("error", ({ message }) => errors.push(message));
  for (let piece = 1; piece <= 3; piece++) {
    while (slow.taken < piece) await turn();
    frozen.writer.wake();
    vi.advanceTimersByTime(STALL_MS - 1);
    slow.read();
  }
  await turn();
  expect([frozen.taken, errors]).toEqual([1, ["it has stayed full for 120 s"]]);
  expect(slow.stream.destroyed).toBe(false);
});
