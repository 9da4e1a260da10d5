import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../../support/cli.ts";

/** It starts no service by itself. */
const busConfig = (socket) => `<busconfig><type>session</type><listen>unix:path=${socket}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;

const DUNSTRC = `[global]
origin = top-left
offset = 0x0
width = 480
font = DejaVu Sans 10
markup = full
mouse_left_click = do_action
mouse_right_click = close_current
`;

/** A screen under Xvfb, with a session bus of its own and dunst on it, until the test ends. */
export async function startDesktop({ daemon = true } = {}) {
  const folder = scratchFolder();
  const env: Record<string, string> = {};
  const whole = () => ({ HOME: folder, PATH: "/usr/bin:/bin", LANG: "C.UTF-8", ...env });
  const run = async (program, ...words) => (await promisify(execFile)(program, words, { env: whole() })).stdout.trim();
  function start(program, ...words) {
    const child = spawn(program, words, { env: whole(), stdio: ["ignore", "pipe", "ignore"] });
    onTestFinished(() => void child.kill());
    return child.stdout.setEncoding("utf8");
  }
  const firstLine = async (output) => (await once(output, "data"))[0].trim();

  writeFileSync(join(folder, "bus.conf"), busConfig(join(folder, "bus")));
  writeFileSync(join(folder, "dunstrc"), DUNSTRC);
  env.DISPLAY = `:${await firstLine(start("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x480x24"))}`;
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(
    start("dbus-daemon", `--config-file=${join(folder, "bus.conf")}`, "--nofork", "--print-address"),
  );
  let printed = "";
  const count = async () => Number(await run("dunstctl", "count", "displayed"));
  if (daemon) {
    start("stdbuf", "-oL", "dunst", "-config", join(folder, "dunstrc"), "-print").on("data", (text) => {
      printed += text;
    });
    await expect.poll(count).toBe(0);
  }
  return {
    /** What a program needs to reach it. */
    env,
    run,
    start,
    count,
    /** Waits until this many notifications are on the screen. */
    shows: (number) => expect.poll(count).toBe(number),
    /** Every notification so far, as the markup that dunst has drawn. */
    raised: () => [...printed.matchAll(/formatted: '(.*?)'\n\t/gs)].map(([, markup]) => markup),
    /** The person types here, until the function that is returned is called. */
    keepTyping() {
      const keys = spawn("xdotool", ["key", "--repeat", "10000", "--repeat-delay", "200", "BackSpace"], {
        env: whole(),
      });
      const stop = () => void keys.kill();
      onTestFinished(stop);
      return stop;
    },
    click: () => run("xdotool", "mousemove", "100", "20", "click", "1"),
    dismiss: () => run("xdotool", "mousemove", "100", "20", "click", "3"),
  };
}
