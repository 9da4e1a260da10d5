import { execFileSync } from "node:child_process";
import {
  constants,
  existsSync,
  mkdtempSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { readTextFile } from "@agentbeacon/contract/home";
import { unlessGone } from "#files";
import { answersSignal } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";
import { sendSignal } from "../run/signals.ts";

// Starting Node costs a hook many times what its work does. So install/launcher.sh claims one of the courier's named
// pipes, writes its input there, and waits for a signal. Unless that says "taken", it starts Node after all.
// Only `connect` replaces a launcher, so after an upgrade this must still understand the earlier ones.
//
// A pipe keeps unmasked text off the disk. The pipes are in the temporary folder, because a home folder may be copied,
// or lie on a disk that has none.

/** For hooks that run at the same time. One that finds them all claimed starts Node. */
const PIPES = ["0", "1", "2", "3", "4", "5", "6", "7"];
const FOLDER_PREFIX = "agentbeacon-pipes-";

/** Each field of a request ends in a zero byte, which no shell variable can hold. */
const FIELDS = 8;

/** Both are ignored by default, so they cannot harm a process that has come to have the hook's pid. */
const ANSWERS = { taken: "SIGURG", declined: "SIGWINCH" } as const;

/** A claim that is older than this was left by a hook that was killed. */
const CLAIM_MS = 5000;

export interface HookRequest {
  pid: number;
  home: string;
  node: string;
  dist: string;
  named: string;
  event: string;
  /** What `export -p` printed. */
  exports: Buffer;
  input: Buffer;
}

function requestIn(bytes: Buffer): HookRequest | undefined {
  const fields: Buffer[] = [];
  for (let start = 0, end = bytes.indexOf(0); end >= 0; start = end + 1, end = bytes.indexOf(0, start)) {
    fields.push(bytes.subarray(start, end));
  }
  const [exports, input] = fields.slice(-2);
  if (fields.length !== FIELDS || !exports || !input) return undefined;
  const [pid, home = "", node = "", dist = "", named = "", event = ""] = fields.slice(0, -2).map(String);
  return Number(pid) > 0 ? { pid: Number(pid), home, node, dist, named, event, exports, input } : undefined;
}

/** Renames it first: a hook that wrote to a pipe which was just deleted would make an ordinary file in its place. */
function removeFolder(folder: string): void {
  unlessGone(() => renameSync(folder, `${folder}.closed`));
  rmSync(`${folder}.closed`, { recursive: true, force: true });
}

/** The pipes through which hooks reach one courier. */
export class HookPipes {
  readonly #pointer: string;
  readonly #take: (request: HookRequest) => boolean;
  readonly #warn: (problem: unknown) => void;
  #folder?: string;
  #sockets: Socket[] = [];

  /** `take` does a hook's work, or returns false to leave it to the hook. */
  constructor(spool: Spool, take: (request: HookRequest) => boolean, warn: (problem: unknown) => void) {
    this.#pointer = pathIn(spool, "pipes");
    this.#take = take;
    this.#warn = warn;
  }

  /** Opens the pipes, or replaces them if a hook has left half a request in one or their folder was cleaned away. */
  keepOpen(): void {
    if (this.#folder && this.#isSound(this.#folder)) return;
    this.close();
    this.#removeLeftover();
    const folder = mkdtempSync(join(tmpdir(), FOLDER_PREFIX));
    this.#folder = folder;
    try {
      const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` };
      execFileSync("mkfifo", ["-m", "600", ...PIPES], { cwd: folder, env, stdio: "ignore" });
      const [descriptor] = PIPES.map((name) => this.#listen(folder, name));
      writeFileSync(this.#pointer, `${process.pid} ${descriptor} ${folder}\n`, { mode: 0o600 });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    if (this.#folder) removeFolder(this.#folder);
    this.#folder = undefined;
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  /** The folder of a courier that was killed. In a copy of a home folder, the pointer names the original's, which stays. */
  #removeLeftover(): void {
    const [, pid, folder = ""] = /^(\d+) \d+ (.+)\n$/.exec(readTextFile(this.#pointer) ?? "") ?? [];
    if (!basename(folder).startsWith(FOLDER_PREFIX) || answersSignal(Number(pid))) return;
    if (statSync(folder, { throwIfNoEntry: false })?.uid === process.getuid?.()) removeFolder(folder);
  }

  #isSound(folder: string): boolean {
    const isUsable = (name: string): boolean => {
      const claim = statSync(join(folder, `${name}.claimed`), { throwIfNoEntry: false });
      return existsSync(join(folder, name)) && (!claim || Math.abs(Date.now() - claim.mtimeMs) < CLAIM_MS);
    };
    return !existsSync(join(folder, "stalled")) && PIPES.every(isUsable);
  }

  #listen(folder: string, name: string): number {
    // Also open for writing, so that the pipe does not end with the first hook.
    const fd = openSync(join(folder, name), constants.O_RDWR | constants.O_NONBLOCK);
    const socket = new Socket({ fd, readable: true, writable: false }).on("error", this.#warn);
    this.#sockets.push(socket);
    let chunks: Buffer[] = [];
    socket.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      const request = chunk.at(-1) === 0 && requestIn(Buffer.concat(chunks));
      if (!request) return;
      chunks = [];
      try {
        this.#answer(folder, name, request);
      } catch (error) {
        this.#warn(error);
      }
    });
    return fd;
  }

  /**
   * A hook that gives up makes `stalled` and then looks for `reading`, and this does the reverse. So at least one of the
   * two sees the other, and an input is never spooled after its hook has returned.
   */
  #answer(folder: string, name: string, request: HookRequest): void {
    const reading = join(folder, `reading.${request.pid}`);
    renameSync(join(folder, `${name}.claimed`), reading);
    const stalled = existsSync(join(folder, "stalled"));
    let taken = false;
    try {
      taken = !stalled && answersSignal(request.pid) && this.#take(request);
    } finally {
      sendSignal(request.pid, taken ? ANSWERS.taken : ANSWERS.declined);
      unlinkSync(reading);
    }
    if (stalled) this.keepOpen();
  }
}
