import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Watcher } from "../src/courier/watcher.ts";
import { birthsBy, procTable, psTable } from "../src/os/processes.ts";

const START = 1_800_000_000_000;
const LOOK_MS = 250;

/** 30 sessions among 1,000 processes, in a table that counts what is read and, as `ps` does, gives copies. */
function laptop({ asking = true, agentPid = (index) => 5_000_000 + index } = {}) {
  const running = new Map();
  const cost = { lookups: 0, reads: 0 };
  let [now, newest] = [START, 6_000_000];
  function findEach(pids) {
    if (machine.fault) throw machine.fault;
    cost.lookups += Math.sign(pids.length);
    cost.reads += pids.length;
    return pids.flatMap((pid) => running.get(pid) ?? []).map(({ line, ...rest }) => ({ ...rest, args: () => [line] }));
  }
  const watcher = new Watcher({
    find: (pid) => findEach([pid])[0],
    findEach,
    all: () => findEach([...running.keys()]),
    followBirths: () =>
      birthsBy(
        () => newest,
        (pid) => running.has(pid),
      ),
    startedAt: ({ started }) => Number(started),
  });
  function start(parent, line, pid = ++newest) {
    return running.set(pid, { pid, parent, started: String(now), line }).get(pid);
  }
  for (let count = 0; count < 1000; count++) start(1, "daemon");
  const watches = Array.from({ length: 30 }, (_, index) => ({
    agent: "claude-code",
    sessionId: `s${index}`,
    process: start(1, "claude", agentPid(index)),
    turnAt: now,
    dialogs: asking ? [{ command: `deploy ${index}`, at: now, call: "call" }] : [],
  }));
  const machine = {
    ...{ running, cost, start, watches },
    fault: undefined,
    restartPidsAt(pid) {
      newest = pid;
    },
    /** What was seen in this many looks. */
    look(times = 1) {
      const seen = Array.from({ length: times }, () => {
        now += LOOK_MS;
        return watches.flatMap((watch) => watcher.look(watch, now));
      });
      return [...new Set(seen.flat().map(({ observation }) => `${observation.sessionId} ${observation.kind}`))];
    },
  };
  return machine;
}

/** Agents that signal 0 finds. */
const LIVING = { agentPid: (index) => (index % 2 ? process.pid : process.ppid) };

test("30 open dialogs share one reading of all processes, and after it only new ones are read", () => {
  const { look, cost, start, watches } = laptop(LIVING);
  look();
  expect(cost.reads).toBeLessThan(1010);
  Object.assign(cost, { lookups: 0, reads: 0 });
  expect(look(80)).toEqual([]);
  expect(cost).toEqual({ lookups: 4, reads: 8 });
  start(start(watches[7].process.pid, "sandbox").pid, "deploy 7");
  expect(look()).toEqual(["s7 unblocked"]);
  expect(cost.reads).toBeLessThan(20);
});

test("sessions that only work cost one lookup in five seconds, for all their agents", () => {
  const { look, cost } = laptop({ ...LIVING, asking: false });
  look();
  Object.assign(cost, { lookups: 0, reads: 0 });
  expect(look(240)).toEqual([]);
  expect(cost).toEqual({ lookups: 12, reads: 24 });
});

test("an agent whose pid has gone to another process has died, though a signal still finds it", () => {
  const { look, start } = laptop({ ...LIVING, asking: false });
  look();
  start(1, "other", process.pid);
  expect(look(30)).toHaveLength(15);
});

test("a command is seen although its process was still a copy of the agent at the first look", () => {
  const { look, start, watches } = laptop();
  look();
  const child = start(watches[3].process.pid, "claude");
  expect(look(3)).toEqual([]);
  child.line = "deploy 3";
  expect(look()).toEqual(["s3 unblocked"]);
});

test.each([
  ["have wrapped around", 4_500_000],
  ["have raced ahead", 7_000_000],
])("a command is seen at the next look when pids %s", (_, pid) => {
  const { look, start, watches, restartPidsAt } = laptop();
  look(3);
  restartPidsAt(pid);
  start(watches[3].process.pid, "deploy 3");
  expect(look()).toEqual(["s3 unblocked"]);
});

test("a command is seen when its pid was given out one look before its process showed", () => {
  const { look, start, watches, running } = laptop();
  look(3);
  const child = start(watches[3].process.pid, "deploy 3");
  running.delete(child.pid);
  look();
  running.set(child.pid, child);
  expect(look()).toEqual(["s3 unblocked"]);
});

test("a command that started while processes could not be read is seen afterwards", () => {
  const machine = laptop(LIVING);
  machine.look(3);
  machine.start(machine.watches[3].process.pid, "deploy 3");
  machine.fault = new Error("ps timed out");
  for (let count = 0; count < 12; count++) expect(machine.look).toThrow("ps timed out");
  machine.fault = undefined;
  expect(machine.look()).toEqual(["s3 unblocked"]);
});

test("a remembered process that has ended, or has left the agent, closes no dialog", () => {
  const { look, start, watches, running } = laptop();
  look();
  const ended = start(watches[1].process.pid, "make");
  const shell = start(watches[2].process.pid, "sh");
  const orphan = start(shell.pid, "make");
  look(20);
  running.delete(ended.pid);
  running.delete(shell.pid);
  orphan.parent = 1;
  for (const index of [1, 2]) watches[index].dialogs[0].command = "make";
  expect(look()).toEqual([]);
});

test.each([
  ["/proc", procTable],
  ["ps", psTable],
])("%s tells of a process that has just begun", async (_, table) => {
  const births = table.followBirths();
  expect(births()).toBeUndefined();
  // It cannot tell when pids wrap around or race ahead, as they may on a busy machine.
  await expect
    .poll(async () => {
      const child = spawn("sleep", ["60"]);
      onTestFinished(() => void child.kill());
      await once(child, "spawn");
      return table.findEach(births() ?? []).some(({ pid, parent }) => pid === child.pid && parent === process.pid);
    })
    .toBe(true);
});

test.runIf(process.platform === "linux")("a thread is not taken for a new process", () => {
  const threads = readdirSync("/proc/self/task").map(Number);
  expect(threads.length).toBeGreaterThan(1);
  expect(procTable.findEach(threads)).toMatchObject([{ pid: process.pid }]);
});
