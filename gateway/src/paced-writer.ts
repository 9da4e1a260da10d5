import type { Writable } from "node:stream";

/** About how much a source should give at once. It is also about all that is buffered for a reader that has frozen. */
export const PIECE_BYTES = 64 * 1024;

/**
 * A reader whose connection stays full for this long is cut off, which frees what was being kept for it. A slow reader
 * needs a while: Linux calls a connection full until a third of its buffer, which can be megabytes, has been read.
 */
export const STALL_MS = 120_000;

const LONGEST_TURN_MS = 20;

/**
 * Writes to one reader, a piece at a time and no faster than it reads. All writers share one piece for each turn of the
 * event loop. Node accepts one connection in a turn, so only short turns let a report in behind a crowd of readers.
 */
export class PacedWriter {
  static readonly #inLine = new Set<PacedWriter>();
  static #isTurnPlanned = false;

  static #planTurn(): void {
    if (PacedWriter.#isTurnPlanned || PacedWriter.#inLine.size === 0) return;
    PacedWriter.#isTurnPlanned = true;
    setImmediate(PacedWriter.#takeTurn, performance.now());
  }

  /** When other work makes turns long, one piece in each would starve the readers. They get half as long as it took. */
  static async #takeTurn(plannedAt: number): Promise<void> {
    const now = performance.now();
    const until = now + Math.min((now - plannedAt) / 2, LONGEST_TURN_MS);
    for (const writer of PacedWriter.#inLine) {
      PacedWriter.#inLine.delete(writer);
      if (!writer.#write()) continue;
      // A stream that could pass the piece on at once has drained by the next tick, and its writer is in line again.
      await new Promise((resolve) => process.nextTick(resolve));
      if (performance.now() >= until) break;
    }
    PacedWriter.#isTurnPlanned = false;
    PacedWriter.#planTurn();
  }

  readonly #stream: Writable;
  readonly #take: () => string | Buffer | undefined;
  /** Set while the connection is full. */
  #stall?: NodeJS.Timeout;
  #isWoken = false;

  /** `take` gives the next piece, or undefined when there is nothing to send for now. */
  constructor(stream: Writable, take: () => string | Buffer | undefined) {
    this.#stream = stream;
    this.#take = take;
    stream.once("close", () => clearTimeout(this.#stall));
  }

  /** Call it when there is news. One piece is written ahead of the line, once the rest of the commit has joined it. */
  wake(): void {
    if (this.#isWoken) return;
    this.#isWoken = true;
    queueMicrotask(() => {
      this.#isWoken = false;
      this.#write();
    });
  }

  #joinLine(): void {
    PacedWriter.#inLine.add(this);
    PacedWriter.#planTurn();
  }

  /** Returns whether there was a piece. */
  #write(): boolean {
    const stream = this.#stream;
    const piece = this.#stall || stream.destroyed || stream.writableEnded ? undefined : this.#take();
    if (piece === undefined) return false;
    if (piece.length === 0 || stream.write(piece)) {
      this.#joinLine();
      return true;
    }
    this.#stall = setTimeout(() => stream.destroy(new Error(`it has stayed full for ${STALL_MS / 1000} s`)), STALL_MS);
    stream.once("drain", () => {
      clearTimeout(this.#stall);
      this.#stall = undefined;
      this.#joinLine();
    });
    return true;
  }
}
