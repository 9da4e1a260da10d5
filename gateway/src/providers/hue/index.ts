import { type FSWatcher, mkdirSync, watch } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf, type ProviderHealth } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import type { Logger } from "pino";
import type { Provider, Subscribe } from "../provider.ts";
import type { HueClient } from "./client.ts";
import { hueFiles, type Setup } from "./files.ts";
import { readHueSettings } from "./settings.ts";

export interface HueOptions {
  subscribe: Subscribe;
  env: Environment;
  log: Logger;
  /** The authorities that sign bridges, in place of Hue's own. */
  roots?: readonly string[];
}

const name = "hue";

/** Shows the board on Hue lights. It follows the files that the `hue` commands write, so they need no restart. */
export function hueProvider({ subscribe, env, log, roots }: HueOptions): Provider {
  const settings = readHueSettings(env);
  const files = hueFiles(env);
  let setup: Setup | null = null;
  let client: HueClient | undefined;
  let watcher: FSWatcher | undefined;
  let afterTest: NodeJS.Timeout | undefined;
  let trouble: string | undefined;
  let stopped = false;
  let turn = Promise.resolve();

  async function follow(): Promise<void> {
    if (stopped) return;
    clearTimeout(afterTest);
    setup = files.setup.read();
    const testLeftMs = (files.test.read()?.until ?? 0) - Date.now();
    const testing = testLeftMs > 0;
    // Look again when the test's time is up, because a `hue test` that was killed never removes its file.
    if (testing) afterTest = setTimeout(refresh, Math.min(testLeftMs, 60_000));
    if (client && (testing || !isDeepStrictEqual(client.pairing, setup?.bridge))) {
      await client.stop(!testing);
      client = undefined;
    }
    if (!setup || testing) return;
    if (!client) {
      const anyToRestore = Object.values(files.lamps.read()?.lamps ?? {}).some(({ hold }) => hold);
      if (setup.use.length === 0 && !anyToRestore) return;
      const { HueClient } = await import("./client.ts");
      const started = new HueClient({ pairing: setup.bridge, subscribe, files, settings, log, roots });
      started.start();
      client = started;
    }
    client.choose(setup.use);
  }

  function refresh(): void {
    turn = turn.then(follow).then(
      () => {
        trouble = undefined;
      },
      (error: unknown) => {
        if (trouble !== messageOf(error)) log.warn(messageOf(error));
        trouble = messageOf(error);
      },
    );
  }

  function watchFolder(): void {
    const warnCannotWatch = (error: unknown): void =>
      log.warn(`Cannot watch ${files.folder}: ${messageOf(error)}. Restart after each \`agentbeacon hue\` command.`);
    const followed = [files.setup, files.test].map(({ path }) => basename(path));
    try {
      mkdirSync(files.folder, { recursive: true, mode: 0o700 });
      watcher = watch(files.folder, (_event, file) => {
        if (trouble || !file || followed.includes(file)) refresh();
      }).on("error", warnCannotWatch);
    } catch (error) {
      warnCannotWatch(error);
    }
  }

  function health(): ProviderHealth {
    if (trouble) return { name, state: "failing", detail: trouble };
    if (!setup) return { name, state: "off", detail: "No Hue bridge is paired." };
    if (setup.use.length === 0)
      return { name, state: "off", detail: "No Hue light is chosen.", remedy: "Choose with `agentbeacon hue use`." };
    const faults = client?.driver.faults.all() ?? [];
    if (faults.length === 0)
      return { name, state: "ok", detail: `Showing on ${setup.use.map((choice) => choice.name).join(", ")}.` };
    const detail = faults.map((fault) => fault.detail).join(" ");
    return { name, state: "failing", detail, remedy: [...new Set(faults.map(({ remedy }) => remedy))].join(" ") };
  }

  return {
    async start() {
      watchFolder();
      refresh();
      await turn;
    },
    async stop() {
      stopped = true;
      watcher?.close();
      await turn;
      clearTimeout(afterTest);
      await client?.stop(true);
      client = undefined;
    },
    health,
  };
}
