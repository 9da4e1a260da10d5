import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hueFiles } from "../../../src/providers/hue/files.ts";
import { hueProvider } from "../../../src/providers/hue/index.ts";
import { currentPublications, followPublications } from "../../../src/providers/mqtt/publications.ts";
import { ScriptedFeed, warningLog } from "../scripted-feed.ts";
import { BRIDGE_ID, FakeBridge, ROOT, SIGNED } from "./fake-bridge.ts";

/** What a person would call the light, judged apart from the code that colours it. */
export function seen({ on, color, color_temperature }) {
  if (!on.on) return "off";
  if (!color || color_temperature.mirek_valid) return "white";
  const { x, y } = color.xy;
  if (x > 0.55) return "red";
  if (x > 0.45 && y > 0.4) return "amber";
  if (y > 0.45) return "green";
  return x < 0.2 ? "blue" : "violet";
}

/** A paired bridge with one colour lamp, Desk, in a scratch home. */
export async function makeRoom({ onTestFinished }, settings = {}) {
  const home = mkdtempSync(join(tmpdir(), "agentbeacon-hue-"));
  const env = { AGENTBEACON_HOME: home, ...settings };
  const bridge = await new FakeBridge().start();
  const desk = bridge.addLight("Desk");
  const files = hueFiles(env);
  const feed = new ScriptedFeed();
  const { log, warnings } = warningLog();
  onTestFinished(async () => {
    await bridge.stop();
    rmSync(home, { recursive: true });
  });

  const address = { id: BRIDGE_ID, host: "127.0.0.1", port: bridge.port, key: "the-key" };
  const choice = ({ id, type, metadata, machine, project }) => ({
    id,
    kind: type,
    name: metadata.name,
    machine,
    project,
  });
  const use = (...chosen) => files.setup.write({ bridge: address, use: chosen.map(choice) });
  /** Another process does not know the test's root, so it needs the certificate pinned. */
  const usePinned = (...chosen) =>
    files.setup.write({ bridge: { ...address, fingerprint: SIGNED.fingerprint }, use: chosen.map(choice) });

  function subscribe(listener) {
    const tell = ({ topic, payload }) => listener(topic, payload);
    currentPublications(feed).forEach(tell);
    return followPublications(feed, tell);
  }

  async function start() {
    const hue = hueProvider({ subscribe, env, log, roots: [ROOT.cert] });
    onTestFinished(() => hue.stop());
    await hue.start();
    return hue;
  }

  await use(desk);
  return { home, env, bridge, desk, files, feed, warnings, use, usePinned, start };
}
