import { openDatabase } from "../../gateway/src/store/open.ts";
import { scratchFolder } from "./cli.ts";
import { fakeTime } from "./fake-time.ts";
import { startGateway } from "./gateway.ts";
import { createWorld } from "./world.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** An hour of a day in UTC, some days ago. */
export const daysAgo = (days, hour = 0) => (Math.floor(Date.now() / DAY) - days) * DAY + hour * HOUR;

/** A running gateway whose history `play` has made in a world, from the time `start`. `skip` passes days quickly. */
export async function gatewayAfter(start, play) {
  const home = scratchFolder();
  const database = openDatabase(home);
  database.exec("PRAGMA synchronous = OFF");
  const world = createWorld({}, { database, time: fakeTime(start) });
  await play(world, (ms) => world.restart(async () => world.time.step(ms)));
  await world.engine.stop();
  database.close();
  return startGateway({}, { home });
}
