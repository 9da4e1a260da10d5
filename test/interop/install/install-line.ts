import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type bareMachine, run } from "./bare-machine.ts";

/** All that the line runs, apart from Node and npm. */
export const LINE_NEEDS = ["sh", "mktemp", "rm", "curl", "sha256sum"];

export const installLineIn = (printed: string): string => /sh -ec .*/.exec(printed)[0];

export const installedCommand = (home: string): string => join(home, ".local/bin/agentbeacon");

/** The machine has the gateway's own build, with what `flash` builds from, and is connected. */
export async function expectInstalled({ home, env }: ReturnType<typeof bareMachine>): Promise<void> {
  const { checks } = JSON.parse(await run([installedCommand(home), "doctor", "--json", "--no-test-alert"], { env }));
  expect(checks.filter(({ name }) => ["gateway", "version"].includes(name))).toMatchObject([
    { state: "ok" },
    { state: "ok" },
  ]);
  expect(existsSync(join(home, ".local/lib/node_modules/agentbeacon-gateway/firmware/esp32/main.c"))).toBe(true);
}
