import { spawn } from "node:child_process";

/**
 * The signals that would end this process. Those for stopping and resizing reach the command directly, through the
 * terminal.
 */
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"] as const;

/** Finds the system's own programs, also under a cron job's bare PATH. */
export const SYSTEM_PATH = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` };

interface Witness {
  survived(): Promise<boolean>;
  dismiss(): void;
}

/**
 * Starts an idle process in our process group. Node does not say whether a signal went to the whole group or to us
 * alone, but one for the group kills this process too.
 */
function startWitness(): Witness {
  const cat = spawn("/bin/sh", ["-c", "ulimit -c 0; exec cat"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: SYSTEM_PATH,
  });
  const gone = new Promise<boolean>((resolve) => {
    cat.on("exit", () => resolve(false)).on("error", () => resolve(true));
    cat.stdin.on("error", () => resolve(false));
  });
  return {
    survived() {
      const echo = new Promise<boolean>((resolve) => cat.stdout.once("data", () => resolve(true)));
      cat.stdin.write("\n");
      return Promise.race([gone, echo]);
    },
    dismiss: () => void cat.stdin.end(),
  };
}

export interface SignalRelay {
  /** Whether any signal came. */
  signalled: boolean;
  /** From here on, a signal ends this process as it would any other. */
  stop(): void;
}

/**
 * Sees that the command gets each signal once. Where it shares our process group it has had its own Ctrl-C, and a
 * second one would make an agent quit rather than pause. So only what was sent to us alone is passed on.
 */
export function relaySignals(sharesGroup: boolean, pass: (signal: NodeJS.Signals) => void): SignalRelay {
  let witness = sharesGroup ? startWitness() : undefined;
  let queue = Promise.resolve();

  function take(signal: NodeJS.Signals): void {
    relay.signalled = true;
    queue = queue.then(async () => {
      if (!witness || (await witness.survived())) pass(signal);
      else witness &&= startWitness();
    });
  }

  const relay: SignalRelay = {
    signalled: false,
    stop() {
      for (const signal of SIGNALS) process.off(signal, take);
      witness?.dismiss();
      witness = undefined;
    },
  };
  for (const signal of SIGNALS) process.on(signal, take);
  return relay;
}

/** False if there is no such process, or it is another user's. A negative pid names a group. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
