import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync, rmSync, write } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import type { LineReader } from "./lines.ts";
import { SYSTEM_PATH } from "./signals.ts";

const STDOUT = 1;
const STDERR = 2;

/** How long to wait for output that arrives after the command's exit, as it does behind `exec > >(tee log)`. */
const TRAILING_MS = 500;

/** No pipe holds more than this. */
const PIPE_BYTES = 1024 * 1024;

/** Node's own "pipe" is a socket, on which `> /dev/stdout` fails and a closed reader raises no SIGPIPE. */
function openPipe(): { reader: number; spare: number; writer: number } {
  const path = join(tmpdir(), `agentbeacon-${randomUUID()}`);
  const { status, error, stderr } = spawnSync("mkfifo", ["-m", "600", path], { env: SYSTEM_PATH, encoding: "utf8" });
  if (status !== 0) {
    const cause = error?.message ?? stderr.trim();
    throw new UserError(`cannot make a pipe for the command's output (${cause}). Set TMPDIR to a writable folder.`);
  }
  try {
    const openReader = (): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return { reader: openReader(), spare: openReader(), writer: openSync(path, constants.O_WRONLY) };
  } finally {
    rmSync(path);
  }
}

/**
 * Writes to standard output. `process.stdout` would make a shared pipe non-blocking for every writer, or block the
 * deadline's timer.
 */
async function writeWhole(chunk: Buffer): Promise<void> {
  for (let offset = 0; offset < chunk.length; ) {
    try {
      offset += (await promisify(write)(STDOUT, chunk.subarray(offset))).bytesWritten;
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await sleep(5);
    }
  }
}

function sameFile(a: number, b: number): boolean {
  const [first, second] = [fstatSync(a), fstatSync(b)];
  return first.dev === second.dev && first.ino === second.ino;
}

/** Passes a command's output on byte for byte, at the pace of whoever reads it, and shows it to a reader on the way. */
export class Output {
  /** The command's standard output and error. After `2>&1` they stay one stream, and so keep their order. */
  readonly stdio: [number, number];
  /** Why output was lost, other than that its reader went away. */
  fault?: string;
  readonly #lines: LineReader;
  readonly #source: Socket;
  readonly #spare: number;
  readonly #closed: Promise<unknown>;
  #written: Promise<void> = Promise.resolve();
  #unwritten = 0;
  #allowance = 0;
  #broken = false;
  #ended = false;

  constructor(lines: LineReader) {
    const { reader, spare, writer } = openPipe();
    this.stdio = [writer, sameFile(STDOUT, STDERR) ? writer : STDERR];
    this.#lines = lines;
    this.#spare = spare;
    this.#source = new Socket({ fd: reader, readable: true, writable: false });
    this.#closed = new Promise((resolve) => this.#source.on("close", resolve));
  }

  /** Call it once the command holds `stdio`. */
  start(): void {
    closeSync(this.stdio[0]);
    this.#source.on("data", (chunk: Buffer) => this.#pass(chunk)).on("error", (error) => this.#break(error));
  }

  /**
   * Call it after the command's exit. It gives the line reader all remaining output, even if our own output is read
   * slowly.
   */
  async drain(): Promise<void> {
    this.#allowance = this.#unwritten + PIPE_BYTES;
    this.#source.resume();
    const patience = sleep(TRAILING_MS);
    await Promise.race([this.#closed, patience]);
    // `read` hands what the stream still holds to the listener above.
    this.#source.pause();
    while (!this.#source.destroyed && this.#source.read() !== null);
    this.#source.destroy();
    if (!this.#broken) this.#emptyPipe();
    this.#lines.end();
    await Promise.race([this.#written, patience]);
  }

  /**
   * Waits until all is written. If a process that the command left behind still holds the pipe, a `cat` goes on passing
   * its output.
   */
  async finish(): Promise<void> {
    await this.#written;
    if (this.#broken || this.#ended) return;
    spawn("cat", { stdio: [this.#spare, STDOUT, "ignore"], env: SYSTEM_PATH, detached: true }).unref();
  }

  /**
   * Reads what is left in the pipe: on an overloaded machine, `drain` can time out before the stream has read it. One
   * read takes it all.
   */
  #emptyPipe(): void {
    const rest = Buffer.alloc(PIPE_BYTES);
    try {
      const length = readSync(this.#spare, rest);
      this.#ended = length === 0;
      this.#pass(rest.subarray(0, length));
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
    }
  }

  #pass(chunk: Buffer): void {
    this.#lines.write(chunk);
    this.#unwritten += chunk.length;
    if (this.#unwritten > this.#allowance) this.#source.pause();
    this.#written = this.#written
      .then(() => (this.#broken ? undefined : writeWhole(chunk)))
      .then(() => {
        this.#unwritten -= chunk.length;
        if (this.#unwritten <= this.#allowance) this.#source.resume();
      })
      .catch((error: unknown) => this.#break(error));
  }

  /** With both reading ends closed, the command's next write fails as it would have without us. */
  #break(error: unknown): void {
    if (this.#broken) return;
    this.#broken = true;
    if (!["EPIPE", "ECONNRESET"].includes(codeOf(error) ?? "")) this.fault = messageOf(error);
    this.#source.destroy();
    closeSync(this.#spare);
  }
}
