import { ask, type Terminal } from "../terminal.ts";

/** The first time, macOS asks the person whether this may control the terminal. */
const CONSENT_MS = 30_000;

interface Scripted {
  name: string;
  program: RegExp;
  bundle: string;
  /** AppleScript: the loops that put each pane in `p`, and its window in `w`. */
  loops: string[];
  title: string;
  show: string[];
  /** The pane that has the keyboard while the application is in front. */
  current: string;
}

/** A terminal that AppleScript controls. The device goes as an argument, never into the script. */
function scripted({ name, program, bundle, loops, title, show, current }: Scripted): Terminal {
  return {
    program,
    async find({ tty, env }) {
      if (!tty) return undefined;
      const withPane = (...lines: string[]): Promise<string> => {
        const script = [
          "on run argv",
          "set wanted to item 1 of argv",
          `tell application id "${bundle}"`,
          ...loops,
          "if tty of p is wanted then",
          ...lines,
          "end if",
          ...loops.map(() => "end repeat"),
          "end tell",
          'return ""',
          "end run",
        ];
        return ask(["osascript", ...script.flatMap((line) => ["-e", line]), tty], env, CONSENT_MS);
      };
      const [, found] = /^found (.*)/.exec(await withPane(`return "found " & (${title})`)) ?? [];
      if (found === undefined) return undefined;
      return {
        name: `${name} on ${tty}`,
        title: found,
        show: async () => void (await withPane(...show, "activate", 'return ""')),
        isInFront: async () => (await withPane(`return frontmost and (tty of ${current} is wanted)`)).trim() === "true",
      };
    },
  };
}

export const iTerm2: Terminal = scripted({
  name: "iTerm2",
  program: /^\/.*?\/(?:iTermServer-|MacOS\/iTerm2)/,
  bundle: "com.googlecode.iterm2",
  loops: ["repeat with w in windows", "repeat with t in tabs of w", "repeat with p in sessions of t"],
  title: "name of p",
  show: ["select p", "select t", "select w"],
  current: "current session of current window",
});

export const appleTerminal: Terminal = scripted({
  name: "Terminal",
  program: /^\S*\/Terminal\.app\//,
  bundle: "com.apple.Terminal",
  loops: ["repeat with w in windows", "repeat with p in tabs of w"],
  title: "custom title of p",
  show: ["set selected of p to true", "set miniaturized of w to false", "set frontmost of w to true"],
  current: "selected tab of front window",
});
