import { setImmediate as turn } from "node:timers/promises";
import {
  batchSchema,
  historyQuerySchema,
  parseDuration,
  parseInput,
  reportSchema,
  TIMING,
} from "@agentbeacon/contract";
import { Engine } from "../../gateway/src/engine/engine.ts";
import { createLog } from "../../gateway/src/log.ts";
import { readSettings } from "../../gateway/src/settings.ts";
import { Database } from "../../gateway/src/store/database.ts";
import { readHistory } from "../../gateway/src/store/history.ts";
import { migrate } from "../../gateway/src/store/open.ts";
import { fakeTime } from "./fake-time.ts";

/** Settings by their names without the prefix, such as `{ HOLD: "0" }`. */
export const prefixed = (settings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [`AGENTBEACON_${name}`, String(value)]));

/**
 * The gateway's real engine and store, on a fake clock and with no sockets.
 * A machine that has sent an observation keeps up its heartbeat until `asleep` holds its name.
 */
export function createWorld(settings = {}, { time = fakeTime(), database = new Database(":memory:") } = {}) {
  migrate(database);
  const logs = [];
  const log = createLog({ destination: { write: (line) => logs.push(JSON.parse(line)) } });
  const beating = new Set();
  let seq = 0;

  async function deliver(alert, _signal, taken = world.alerts) {
    world.attempts.push({ alert, at: time.wall() });
    const attempt = { remedy: "Mend it.", ...(await world.webhook(alert)) };
    if (attempt.outcome === "delivered") taken.push(alert);
    return attempt;
  }
  const phone = {
    summarise: (summary, signal) => deliver({ ...summary, summary: true }, signal),
    withdraw: (id, signal) => deliver({ id, withdrawal: true }, signal, world.withdrawals),
  };

  function startEngine() {
    const destinations = [{ name: "webhook", deliver, ...(settings.WEBHOOK_FORMAT === "ntfy" && { phone }) }];
    const engine = new Engine({ database, time, settings: readSettings(prefixed(settings)), destinations, log });
    engine.start();
    return engine;
  }

  async function settle() {
    do await turn();
    while (!world.engine.idle);
    const bug = logs.find(({ err }) => err);
    if (bug) throw new Error(bug.err.stack);
  }

  async function settled(promise) {
    const result = await promise;
    await time.advance(0, settle);
    return result;
  }

  const send = (machine, fields) =>
    world.engine.observe(
      machine,
      parseInput(batchSchema, { v: 1, spool: "spool", sentAt: time.wall(), observations: [], ...fields }),
    );

  function beat() {
    time.after(TIMING.heartbeatMs, beat);
    for (const machine of beating) if (!world.asleep.has(machine) && world.up) void send(machine, {});
  }

  const world = {
    time,
    database,
    logs,
    up: true,
    /** What reached the phone, and every attempt at it. */
    alerts: [],
    attempts: [],
    /** With `WEBHOOK_FORMAT: "ntfy"`. Summaries are then among the alerts, marked `summary`. */
    withdrawals: [],
    /** Replace it to make the webhook fail. */
    webhook: () => ({ outcome: "delivered" }),
    asleep: new Set(),
    engine: null,
    now: () => time.wall(),
    sessions: () => world.engine.sessions(),
    /** The only session on the board, or null. */
    session() {
      const sessions = world.sessions();
      if (sessions.length > 1) throw new Error(`the board holds ${sessions.map(({ key }) => key).join(", ")}`);
      return sessions[0] ?? null;
    },
    /** Oldest first. */
    history: (query = {}) =>
      readHistory(database, parseInput(historyQuerySchema, { limit: 500, ...query })).events.reverse(),
    report: async (report, machine = "MB16") => settled(world.engine.report(machine, parseInput(reportSchema, report))),
    /** Any batch. `presentAt: world.now()` is keyboard activity. */
    batch: async (fields, machine = "MB16") => settled(send(machine, fields)),
    /** One or more observations, in one batch. They default to now, and to the session claude-code:s1. */
    async observe(observations, machine = "MB16") {
      beating.add(machine);
      const defaults = { at: time.wall(), agent: "claude-code", sessionId: "s1" };
      const numbered = [observations].flat().map((observation) => ({ ...defaults, ...observation, seq: ++seq }));
      const answer = await world.batch({ observations: numbered }, machine);
      const refused = answer.results.find(({ error }) => error);
      if (refused) throw new Error(refused.error.message);
      return answer;
    },
    resolve: (handle, resolution) => settled(world.engine.resolve(handle, resolution)),
    ack: (command) => settled(world.engine.acknowledge(command)),
    mute: (request) => settled(world.engine.mute(request)),
    unmute: (request) => settled(world.engine.unmute(request)),
    /** Milliseconds, or a duration such as "10m". */
    advance: (span) => time.advance(typeof span === "number" ? span : parseDuration(span), settle),
    /** `whileDown` may advance or step the time. */
    async restart(whileDown = async () => {}) {
      world.up = false;
      await world.engine.stop();
      await whileDown();
      world.engine = startEngine();
      world.up = true;
      await time.advance(0, settle);
    },
  };
  world.engine = startEngine();
  beat();
  return world;
}
