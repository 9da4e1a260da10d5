import { execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";

// The texts always go as arguments, never into a script.

export interface DesktopNotification {
  title: string;
  text: string;
}

/** One that can be withdrawn and clicked, as far as the desktop allows. */
export interface LiveNotification extends DesktopNotification {
  id: string;
  lasting: boolean;
  silent: boolean;
  /** What a click does: `run` in this process, or the shell's `command` where the notifier starts it. */
  click?: { run(): void; command: string };
}

export interface OnScreen {
  /** False once it has been clicked or dismissed, or has expired, and for one that cannot be withdrawn. */
  isUp(): boolean;
  withdraw(): void;
}

/** notify-send takes a signal to withdraw only once it has shown its notification. By then it has also said any fault. */
const SETTLE_MS = 1000;

// These scripts withdraw a notification when their input ends, so that a courier that is killed leaves none behind.
const NOTIFY_SEND = 'exec 3<&0; (read -r _ <&3; kill -INT 0) >/dev/null 2>&1 & exec notify-send "$@"';
const TERMINAL_NOTIFIER = 'terminal-notifier -group "$0" "$@" </dev/null; read -r _; terminal-notifier -remove "$0"';

export const NO_NOTIFIER = "notify-send is not installed. Install libnotify-bin, or your system's libnotify.";

const isMac = (): boolean => process.platform === "darwin";

const isInstalled = (program: string, { PATH = "" }: Environment): boolean =>
  PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));

/** A session bus is no sign of one: a login over SSH has that too. */
export const hasDesktop = ({ DISPLAY, WAYLAND_DISPLAY }: Environment): boolean =>
  isMac() || Boolean(DISPLAY || WAYLAND_DISPLAY);

/** The best one that is installed. */
export function notifierOf(env: Environment): string | undefined {
  return (isMac() ? ["terminal-notifier", "osascript"] : ["notify-send"]).find((program) => isInstalled(program, env));
}

/** notify-send reads its body as markup with backslash escapes. */
function notifySendWords({ title, text }: DesktopNotification, options: string[] = []): string[] {
  const body = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");
  return ["--app-name=AgentBeacon", ...options, "--", title, body];
}

function osascriptWords({ title, text }: DesktopNotification): string[] {
  const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
  return [...script.flatMap((line) => ["-e", line]), "--", title, text];
}

const lastLine = (text: string): string => text.trim().split("\n").at(-1) ?? "";

/** Shows one that stays for as long as the desktop likes. Throws a UserError of one line. */
export async function showNotification(notification: DesktopNotification, env: Environment): Promise<void> {
  const [program, words] = isMac() ? ["osascript", osascriptWords] : ["notify-send", notifySendWords];
  try {
    await promisify(execFile)(program, words(notification), { env, timeout: 10_000 });
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new UserError(isMac() ? messageOf(error) : NO_NOTIFIER);
    // The error's own message repeats the arguments.
    throw new UserError(`${program} failed: ${lastLine((error as { stderr?: string }).stderr ?? "") || "no answer"}`);
  }
}

function liveCommand(notification: LiveNotification): string[] {
  const { id, title, text, lasting, silent, click } = notification;
  if (isMac()) {
    // terminal-notifier reads a value that begins with a bracket, a quote or a dash as no text. It drops one backslash.
    const values = Object.entries({ title, message: text, ...(click && { execute: click.command }) });
    return [TERMINAL_NOTIFIER, `agentbeacon ${id}`, ...values.flatMap(([name, value]) => [`-${name}`, `\\${value}`])];
  }
  const options = [
    "--wait",
    ...(lasting ? ["--expire-time=0"] : []),
    ...(silent ? ["--hint=boolean:suppress-sound:true"] : []),
    ...(click ? ["--action=default=Go there"] : []),
  ];
  return [NOTIFY_SEND, "sh", ...notifySendWords(notification, options)];
}

export function raise(notification: LiveNotification, env: Environment, warn: (problem: unknown) => void): OnScreen {
  const notifier = notifierOf(env);
  const showPlain = (): void => void showNotification(notification, env).catch(warn);
  if (notifier === "osascript") {
    showPlain();
    return { isUp: () => false, withdraw() {} };
  }
  // It gets a process group of its own, which is what the script signals.
  const child = spawn("/bin/sh", ["-c", ...liveCommand(notification)], { env, detached: true }).on("error", warn);
  let said = "";
  let isWanted = true;
  child.stderr.on("data", (chunk) => {
    said += chunk;
  });
  child.stdout.on("data", (chunk) => String(chunk).startsWith("default") && notification.click?.run());
  // An old notify-send, such as 0.7.9, refuses these options, and can only show.
  child.on("close", (code) => code && isWanted && showPlain());
  const settled = new Promise((resolve) => setTimeout(resolve, SETTLE_MS)).then(() => {
    // With no daemon to show it, notify-send says so and waits all the same.
    if (said && child.exitCode === null) warn(`${notifier} says: ${lastLine(said)}`);
  });
  return {
    isUp: () => child.exitCode === null && child.signalCode === null,
    withdraw() {
      isWanted = false;
      void settled.then(() => child.stdin.destroy());
    },
  };
}
