import { setTimeout as sleep } from "node:timers/promises";
import { STATUSES, type Status } from "@agentbeacon/contract";
import { Bridge } from "./bridge.ts";
import { Driver } from "./driver.ts";
import type { HueFault } from "./faults.ts";
import type { HueFiles, Setup } from "./files.ts";
import { NO_MARK } from "./indication.ts";
import type { HueSettings } from "./settings.ts";

export interface ColourTestOptions {
  setup: Setup;
  files: HueFiles;
  settings: HueSettings;
  eachMs: number;
  /** Ends the test early. The lights still go back. */
  interrupted: AbortSignal;
  showing(status: Status): void;
}

/** Time for a running gateway or `hue run` to notice the test's file, and stop driving the lights. */
const HANDOVER_MS = 400;
const STEP_LIMIT_MS = 15_000;

/** Shows each status in turn, and puts the lights back. Returns what went wrong. */
export async function testColours(options: ColourTestOptions): Promise<HueFault[]> {
  const { setup, files, settings, eachMs, interrupted, showing } = options;
  const claim = (): Promise<void> => files.test.write({ until: Date.now() + eachMs + 2 * STEP_LIMIT_MS });
  // The faults are returned rather than logged.
  const log = { warn() {}, info() {}, debug() {} };
  const driver = new Driver({ bridge: new Bridge(setup.bridge), file: files.lamps, settings, log });
  const faults = new Map<string, HueFault>();
  const collect = (): void => {
    for (const fault of driver.faults.all()) faults.set(fault.message, fault);
  };
  // A test counts as an alert, so that it also reaches a light that was changed by hand.
  const alerted = { episode: 0, since: new Date().toISOString() };

  await claim();
  try {
    await sleep(HANDOVER_MS);
    driver.choose(setup.use);
    driver.start();
    for (const status of STATUSES) {
      if (interrupted.aborted) break;
      await claim();
      driver.show(new Map(setup.use.map(({ id }) => [id, { status, alerted, asked: NO_MARK }])));
      await driver.untilIdle(STEP_LIMIT_MS);
      collect();
      if (driver.lights.size === 0) break;
      showing(status);
      await sleep(eachMs, undefined, { signal: interrupted }).catch((error: unknown) => {
        if (!interrupted.aborted) throw error;
      });
    }
  } finally {
    await driver.release(STEP_LIMIT_MS);
    await files.test.remove();
  }
  collect();
  return [...faults.values()];
}
