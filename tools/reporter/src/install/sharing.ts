// A settings file may also serve other installations, as when a container mounts ~/.claude. Their launchers stay in it.
import { dirname } from "node:path";
import { UserError } from "@agentbeacon/contract";
import type { AgentFile } from "../agents/installer.ts";
import { pathOf } from "../paths.ts";
import { readInstalled } from "./installed.ts";
import { relisted, relistedText } from "./launch-command.ts";
import { editSettings, parseSettings } from "./settings-file.ts";

/** The launchers that the file's text names, in their order. */
export function launchersIn(file: AgentFile, text: string | null): string[] {
  const found = new Set<string>();
  const note = (launchers: string[]): string[] => {
    for (const launcher of launchers) found.add(launcher);
    return launchers;
  };
  if ("text" in file) relistedText(text ?? "", note);
  else relisted(parseSettings(file.path, text), note);
  return [...found];
}

/** Whether this side put that launcher into the file: the present one, or one from before the home folder changed. */
function isOwn(launcher: string, home: string, { path }: AgentFile): boolean {
  const itsHome = dirname(dirname(launcher));
  if (launcher === pathOf(home, "launcher") || readInstalled(home)[path]?.site.home === itsHome) return true;
  try {
    return readInstalled(itsHome)[path]?.site.home === itsHome;
  } catch (error) {
    // A folder that cannot be read is another user's.
    if (error instanceof UserError) return false;
    throw error;
  }
}

export function otherLaunchers(home: string, file: AgentFile, text: string | null): string[] {
  return launchersIn(file, text).filter((launcher) => !isOwn(launcher, home, file));
}

/** What to install, so that the other installations go on working. The order stays, since Codex trusts the exact text. */
export function withOthers(home: string, file: AgentFile, text: string | null): AgentFile {
  const [own, others] = [pathOf(home, "launcher"), otherLaunchers(home, file, text)];
  const all = [...new Set([...launchersIn(file, text), own])].filter((each) => each === own || others.includes(each));
  return "text" in file ? { ...file, text: relistedText(file.text, () => all) } : relisted(file, () => all);
}

/** The file's text with only these launchers in its commands. */
export function leftTo(others: string[], file: AgentFile, text: string): string | null {
  if ("text" in file) return relistedText(text, () => others);
  return editSettings(file.path, text, (root) => {
    for (const key of new Set(file.settings.map(({ at }) => at[0] ?? ""))) {
      if (key in root) root[key] = relisted(root[key], () => others);
    }
  });
}
