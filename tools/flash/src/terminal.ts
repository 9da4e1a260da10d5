import { UserError } from "@agentbeacon/contract";

export interface Choice<T> {
  name: string;
  value: T;
}

export interface Questions {
  choose<T>(message: string, choices: Choice<T>[]): Promise<T>;
  secret(message: string): Promise<string>;
}

/** How `flash` and `provision` tell the person things and ask for input. Unrelated to an agent's dialog. */
export interface Terminal {
  say(line: string): void;
  /** A line that the next one replaces. An empty one takes it away. */
  progress(line: string): void;
  /** Null when nobody is there to answer. */
  ask: Questions | null;
}

async function orCancelled<T>(prompt: Promise<T>): Promise<T> {
  try {
    return await prompt;
  } catch (error) {
    if (error instanceof Error && error.name === "ExitPromptError") throw new UserError("cancelled.");
    throw error;
  }
}

const PROMPTS: Questions = {
  async choose(message, choices) {
    const { default: select } = await import("@inquirer/select");
    return orCancelled(select({ message, choices, pageSize: 12, loop: false }, { output: process.stderr }));
  },
  async secret(message) {
    const { default: password } = await import("@inquirer/password");
    return orCancelled(password({ message }, { output: process.stderr }));
  },
};

/** Writes to standard error, so that standard output holds only data. */
export function realTerminal(): Terminal {
  const { stderr, stdin } = process;
  let shown = "";
  return {
    say: (line) => void stderr.write(`${line}\n`),
    progress(line) {
      if (stderr.isTTY) stderr.write(`\x1b[K${line.slice(0, (stderr.columns || 80) - 1)}\r`);
      else if (line && line !== shown) stderr.write(`${line}\n`);
      shown = line;
    },
    ask: stdin.isTTY && stderr.isTTY ? PROMPTS : null,
  };
}

/** Runs `work` with a progress line, and takes the line away however it ends. */
export async function withProgress<T>(
  terminal: Terminal,
  work: (show: (line: string) => void) => Promise<T>,
): Promise<T> {
  try {
    return await work((line) => terminal.progress(line));
  } finally {
    terminal.progress("");
  }
}
