import { expect, onTestFinished } from "vitest";
import { cli, scratchFolder } from "../../../../test/support/cli.ts";
import { hueFiles } from "../../../src/providers/hue/files.ts";
import { BRIDGE_ID, FakeBridge, SIGNED } from "./fake-bridge.ts";
import { seen } from "./room.ts";

export const shows = (light, colour) => expect.poll(() => seen(light)).toBe(colour);

/** A bridge with one lamp, Desk, and a home folder for the built command. `hue` runs one of its subcommands. */
export async function homeWithBridge() {
  const bridge = await new FakeBridge().start();
  onTestFinished(() => bridge.stop());
  const home = scratchFolder();
  const env = { AGENTBEACON_HOME: home };
  const hue = (...args) => cli(["hue", ...args], { env });
  return { bridge, desk: bridge.addLight("Desk"), home, env, files: hueFiles(env), hue };
}

/** The same, as `hue pair --fingerprint` and `hue use Desk` leave it. */
export async function pairedHome({ chosen = true } = {}) {
  const room = await homeWithBridge();
  const { bridge, desk, files } = room;
  await files.setup.write({
    bridge: { id: BRIDGE_ID, host: "127.0.0.1", port: bridge.port, fingerprint: SIGNED.fingerprint, key: "the-key" },
    use: chosen ? [{ id: desk.id, kind: "light", name: "Desk" }] : [],
  });
  return room;
}
