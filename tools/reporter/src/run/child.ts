import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { codeOf, messageOf } from "@agentbeacon/contract";
import type { Output } from "./output.ts";
import { relaySignals, type SignalRelay, sendSignal } from "./signals.ts";

export interface ChildOptions {
  command: readonly string[];
  /** The file through which its hooks and its status tool find the supervisor. */
  runFile?: string;
  stdin: "inherit" | "pipe";
  /** Without one, it writes straight to where we do. */
  output?: Output;
  /** It leads a process group of its own. Node can give it one only in a new session, which has no terminal. */
  ownGroup?: boolean;
}

export interface Exit {
  /** As a shell gives it: 128 more than the signal's number, 127 for no such command, 126 for one that cannot run. */
  code: number;
  signal?: NodeJS.Signals;
  /** Why it never started. */
  fault?: string;
}

export interface Child {
  process?: ChildProcess;
  signals: SignalRelay;
  exit: Promise<Exit>;
}

export function warn(problem: string): void {
  console.error(`agentbeacon: ${problem}`);
}

function notStarted(program: string, error: unknown): Exit {
  return codeOf(error) === "ENOENT"
    ? { code: 127, fault: `Cannot find the command "${program}". Check its name, and PATH.` }
    : {
        code: 126,
        fault: `Cannot run "${program}" (${codeOf(error) ?? messageOf(error)}). Check that it is executable.`,
      };
}

/** Starts the command with our input, terminal and environment, and passes our signals on to it. */
export function startChild({ command, runFile, stdin, output, ownGroup = false }: ChildOptions): Child {
  const [program = "", ...args] = command;
  let child: ChildProcess | undefined;
  const signals = relaySignals(!ownGroup, (signal) => {
    if (ownGroup && child?.pid) sendSignal(-child.pid, signal);
    else child?.kill(signal);
  });
  const exit = new Promise<Exit>((resolve, reject) => {
    child = spawn(program, args, {
      stdio: [stdin, ...(output?.stdio ?? [1, 2])],
      env: { ...process.env, AGENTBEACON_RUN: runFile },
      detached: ownGroup,
    })
      // After the command has started, an error only means that a signal could not be sent to it, as under sudo.
      .on("error", (error) => (child?.pid === undefined ? reject(error) : warn(messageOf(error))))
      .on("exit", (code, signal) =>
        resolve(signal ? { code: 128 + constants.signals[signal], signal } : { code: code ?? 1 }),
      );
  }).catch((error: unknown) => notStarted(program, error));
  output?.start();
  return { process: child, signals, exit };
}

/** Ends this process once the command's output is written, and prints `note` after that output. */
export async function leave(code: number, { signal }: Exit, output?: Output, note?: string): Promise<never> {
  await output?.finish();
  if (output?.fault) warn(`the command's output could not be written: ${output.fault}`);
  else if (note) warn(note);
  // Die of SIGINT as the command did: a shell stops a loop at Ctrl-C only if its child died of that signal.
  if (signal === "SIGINT" && code === 128 + constants.signals.SIGINT) process.kill(process.pid, signal);
  process.exit(code || (output?.fault ? 1 : 0));
}
