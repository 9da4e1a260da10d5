import { expect, test } from "vitest";
import { startGateway } from "../../../test/support/gateway.ts";
import { flash } from "../src/flash.ts";
import { desk, pluggedIn, scratchFile } from "./support/desk.ts";
import { FakeChip } from "./support/fake-chip.ts";
import { mergedImage } from "./support/images.ts";
import { boardInChip } from "./support/simulator.ts";

const request = (chip, wifi = {}) => ({
  image: scratchFile("image.bin", mergedImage({ chip })),
  baud: 115_200,
  setUp: { wifi, broker: {} },
});

/** Has the person do what they are asked to. RST takes the port off the bus, and it comes back under another path. */
function obey({ terminal }, chip, ports) {
  const { say } = terminal;
  terminal.say = (line) => {
    say(line);
    if (!line.includes("Waiting for that")) return;
    setTimeout(() => {
      ports.unplug();
      chip.pressReset({ holdingBoot: line.includes("BOOT") });
      ports.plugIn(`/dev/ttyFAKE${ports.opened.length}`);
    }, 300);
  };
}

test.each([
  ["has no reset lines", false],
  ["has reset lines that do nothing", true],
])("on a port that %s, the person is led through BOOT and RST, and on to Wi-Fi", async (_, canReset) => {
  const [gateway, chip] = [await startGateway(), new FakeChip({ model: "ESP32-C6", nativeUsb: true })];
  const [board, ports] = [await boardInChip(chip), pluggedIn(chip, { canReset })];
  chip.setSignals = () => {};
  const patience = { resets: 1, boot: 300 };
  const surroundings = desk({ ports, patience, env: gateway.machineEnv(), answers: ["127.0.0.1"] });
  obey(surroundings, chip, ports);
  await flash(request("ESP32-C6", { ssid: "Guest" }), surroundings);
  expect(surroundings.said.join("\n")).toMatch(/Hold its BOOT.*MD5.*Press the board's RST.*joined the broker/s);
  expect(chip.flash.indexOf(mergedImage({ chip: "ESP32-C6" }))).toBe(0);
  await board.shows({ screen: "idle" });
});

test("flash can end without Wi-Fi or a gateway, and an update then asks nothing", async () => {
  const chip = new FakeChip();
  const [board, ports] = [await boardInChip(chip), pluggedIn(chip)];
  const [first, update] = [desk({ ports, answers: ["over USB"] }), desk({ ports })];
  await flash(request("ESP32"), first);
  expect(first.said.at(-1)).toContain("while `agentbeacon display` runs");
  await board.restart();
  await board.shows({ screen: "awaiting-usb" });
  await flash(request("ESP32"), update);
  expect(update.said.at(-1)).toBe("It kept its settings.");
});
