import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { DeskAlerts } from "../src/courier/desktop/desk-alerts.ts";
import { checkDesktop } from "../src/doctor/desktop.ts";
import { firstSpool } from "../src/paths.ts";
import { readReporterSettings } from "../src/settings.ts";
import { workstation } from "./support/workstation.ts";

const ALERT = { id: "a", title: "[x] $(id)", text: '-remove "ALL"', lasting: true, silent: false };

/** A courier's notifications, with stand-ins for the notifiers that do not install here. */
function deskOn(platform, mode = "on") {
  const real = process.platform;
  Object.defineProperty(process, "platform", { value: platform });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: real }));
  const machine = workstation({ url: "http://127.0.0.1:1" }, { DISPLAY: ":none" });
  const warnings = [];
  const alerts = new DeskAlerts(machine.paths, firstSpool(machine.home), (problem) => warnings.push(problem));
  onTestFinished(() => alerts.stop());
  alerts.adopt(mode as never, machine.env);
  return { machine, alerts, warnings, tell: (...show) => alerts.hear({ name: "desk", data: { show, keep: [] } }) };
}

test("terminal-notifier gets text as text and a command that jumps, and withdraws once the link stays away", async () => {
  const { machine, alerts, tell } = deskOn("darwin");
  const calls = machine.install("terminal-notifier");
  const key = "MB16:codex:it's $(id)";
  tell({ ...ALERT, session: { key, agent: "codex", sessionId: "s1" } });
  await expect.poll(calls).toHaveLength(8);
  const words = ["-group", "agentbeacon a", "-title", "\\[x] $(id)", "-message", '\\-remove "ALL"', "-execute"];
  expect(calls().slice(0, 7)).toEqual(words);
  expect(String(execFileSync("sh", ["-c", `printf '%s\\n' ${calls()[7].slice(1)}`]))).toContain(`jump\n--\n${key}\n`);

  vi.useFakeTimers({ toFake: ["setTimeout"] });
  alerts.hear({ name: "closed" });
  vi.advanceTimersByTime(30_000);
  vi.useRealTimers();
  await expect.poll(() => calls().slice(8)).toEqual(["-remove", "agentbeacon a"]);
});

test("what osascript has shown cannot be withdrawn, so it is not shown again", async () => {
  const { machine, tell } = deskOn("darwin");
  const calls = machine.install("osascript");
  const titles = () => calls().filter((_, index, all) => all[index - 1] === "--");
  tell(ALERT);
  await expect.poll(titles).toHaveLength(1);
  tell();
  tell(ALERT, { ...ALERT, id: "b", title: "Another" });
  await expect.poll(titles).toEqual([ALERT.title, "Another"]);
});

test("a notify-send that is too old to wait still shows it", async () => {
  const { machine, tell } = deskOn("linux");
  const shown = join(machine.home, "shown");
  const script = `#!/bin/sh\n[ "$2" = -- ] || exit 1\nprintf %s "$3" >'${shown}'\n`;
  writeFileSync(join(machine.env.PATH, "notify-send"), script, { mode: 0o755 });
  tell(ALERT);
  await expect.poll(() => readFileSync(shown, "utf8")).toBe(ALERT.title);
});

test("with no notifier, the log and doctor say what to install", async () => {
  const { machine, alerts, warnings } = deskOn("linux");
  const advice = expect.stringContaining("libnotify");
  expect([alerts.canShow(), warnings]).toEqual([false, [advice]]);
  expect(await checkDesktop(machine.paths, machine.env)).toMatchObject([{ state: "warning", remedy: advice }]);
});

test.each([
  ["on", true],
  ["outage", false],
  ["off", false],
])("with the setting at %s, the courier asks the gateway for notifications: %s", (mode, asks) => {
  const { machine, alerts } = deskOn("linux", mode);
  machine.install("notify-send");
  expect(alerts.canShow()).toBe(asks);
});

test("the setting takes every spelling of on and off, and names its values for any other", () => {
  const { home } = workstation({ url: "http://127.0.0.1:1" });
  const read = (value) => readReporterSettings(home, { AGENTBEACON_DESKTOP_NOTIFICATIONS: value }).desktopNotifications;
  expect(["", "1", "Yes", "FALSE", "0", " Outage "].map(read)).toEqual(["on", "on", "on", "off", "off", "outage"]);
  expect(() => read("outgae")).toThrow("none of on, off, outage and always");
});
