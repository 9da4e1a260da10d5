import { plainText, UserError } from "@agentbeacon/contract";
import {
  COMMAND,
  decodeStrings,
  ERROR,
  encodeCall,
  encodeFrame,
  type Field,
  FRAME,
  type Frame,
  FrameReader,
} from "./improv.ts";
import type { SerialLine } from "./serial-line.ts";

export class BoardSilent extends UserError {
  constructor(path: string) {
    super(
      `no display answers on ${path}.\n` +
        "Check that this is the board's port, and press its RST button. A new board needs `agentbeacon flash` first.",
    );
  }
}

const REFUSALS = new Map<number, string>([
  [
    ERROR.invalid,
    "the board refused what it was sent.\nRun this again. If that fails too, update it with `agentbeacon flash`.",
  ],
  [ERROR.unknownCommand, "the board's firmware is too old for this.\nUpdate it with `agentbeacon flash`."],
  [ERROR.cannotStore, "the board could not store its settings.\nRun `agentbeacon provision --erase`, and try again."],
]);

export class BoardRefused extends UserError {
  readonly improvError: number;

  constructor(improvError: number) {
    super(
      REFUSALS.get(improvError) ??
        `the board answered with error ${improvError}.\nPress its RST button, and run this again.`,
    );
    this.improvError = improvError;
  }
}

export interface Call {
  command: number;
  fields?: Field[];
  timeoutMs: number;
  /** How often to resend, since a display that is starting misses commands. Set it only if a repeat is safe. */
  resendMs?: number;
  /** Its strings are known to be valid, so an error means a damaged frame, or another command's. Resending mends it. */
  resendOnError?: boolean;
  /** Takes each result, and says whether more will follow. */
  more?: (strings: string[]) => boolean;
}

/** Sends one command at a time, and waits for its answer. */
export class ImprovClient {
  onLog: (line: string) => void = () => {};
  onPress: (strings: string[]) => void = () => {};
  #onFrame: (frame: Frame) => void = () => {};
  readonly #reader = new FrameReader();
  readonly #line: SerialLine;

  constructor(line: SerialLine) {
    this.#line = line;
  }

  start(): void {
    this.#line.listen((bytes) => {
      for (const item of this.#reader.read(bytes)) {
        if (typeof item === "string") {
          if (plainText(item)) this.onLog(plainText(item));
        } else if (item.type === FRAME.result && item.data[0] === COMMAND.press) this.onPress(decodeStrings(item.data));
        else this.#onFrame(item);
      }
    });
  }

  async call({ command, fields = [], timeoutMs, resendMs, resendOnError, more }: Call): Promise<string[]> {
    const { lost, path } = this.#line;
    lost.throwIfAborted();
    const frame = encodeFrame({ type: FRAME.command, data: encodeCall(command, fields) });
    const done = new AbortController();
    const timers: NodeJS.Timeout[] = [];
    try {
      return await new Promise<string[]>((resolve, reject) => {
        this.#onFrame = ({ type, data }) => {
          const [first = ERROR.none] = data;
          const refuses = resendOnError ? first === ERROR.unknownCommand : first !== ERROR.none;
          if (type === FRAME.error && refuses) reject(new BoardRefused(first));
          if (type !== FRAME.result || first !== command) return;
          const strings = decodeStrings(data);
          if (!more?.(strings)) resolve(strings);
        };
        lost.addEventListener("abort", () => reject(lost.reason), { signal: done.signal });
        timers.push(setTimeout(() => reject(new BoardSilent(path)), timeoutMs));
        if (resendMs) timers.push(setInterval(() => this.#line.write(frame), resendMs));
        this.#line.write(frame);
      });
    } finally {
      this.#onFrame = () => {};
      for (const timer of timers) clearTimeout(timer);
      done.abort();
    }
  }
}
