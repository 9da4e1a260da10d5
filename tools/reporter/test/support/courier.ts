import { onTestFinished } from "vitest";
import { Courier, PACE } from "../../src/courier/courier.ts";
import { acquireLock } from "../../src/courier/lock.ts";
import { firstSpool } from "../../src/paths.ts";
import { append } from "../../src/spool/append.ts";

const QUICK = {
  ...PACE,
  lookMs: 10,
  dialogLookMs: 10,
  heartbeatMs: 40,
  firstRetryMs: 1,
  longestRetryMs: 10,
  notifyAfterMs: 0,
  lingerMs: 30,
};
export const DIALOG = { kind: "blocked", reason: "permission", message: "Bash: make" };

/** Puts observations in the spool, as hooks would. They default to the session codex:s1. */
export function leave(home, observations, limit = undefined) {
  for (const { leads, ...each } of observations) {
    append(
      firstSpool(home),
      { observation: { at: Date.now(), agent: "codex", sessionId: "s1", ...each }, leads },
      limit,
    );
  }
}

/** A courier in this process, at a quick pace. */
export function carry({ home, paths }, env = {}) {
  const lock = acquireLock(firstSpool(home));
  const notices = [];
  const notify = async (notice) => void notices.push(notice);
  const finished = new Courier({ paths, spool: firstSpool(home), lock, env, pace: QUICK, notify })
    .run()
    .finally(lock.release);
  async function stop() {
    lock.release();
    await finished;
  }
  onTestFinished(stop);
  return { finished, notices, stop };
}
