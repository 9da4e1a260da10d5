import { type BigIntStats, closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import { codeOf } from "@agentbeacon/contract";

/** One of the gateway's files that is no longer what the gateway has open. */
export interface Loss {
  name: string;
  /** `replaced` is another file under the same name. `overwritten` is other content in the same file. */
  how: "deleted" | "replaced" | "overwritten";
}

/** Sizes in bytes, from https://sqlite.org/fileformat2.html and https://sqlite.org/walformat.html */
const SIZE = { databaseHeader: 100, walHeader: 32, frameHeader: 24, indexHeader: 136 };

/** Offsets in the header of the -shm file, in 32-bit words. */
const WORD = { lastFrame: 4, salt: 8, checkpointed: 24, checkpointBegun: 32 };
const PAGE_SIZE_HALF_WORD = 7;

/** The same word in the header of the -wal file. */
const WAL_SALT_WORD = 4;

/** What SQLite's index in the -shm file says of the other two files. */
interface Index {
  walBytes: number;
  /** Changes each time SQLite begins the -wal file anew, and is written in that file's header with its first frame. */
  salt: number | undefined;
  /** Changes with every checkpoint, which is the only time that SQLite writes to the database file. Null during one. */
  checkpoint: string | null;
}

function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

function readStart(descriptor: number, bytes: number): Buffer {
  const start = Buffer.alloc(bytes);
  readSync(descriptor, start, 0, bytes, 0);
  return start;
}

/** Tells whether the files that a gateway has open are still the ones that its next start would find. */
export class OpenFiles {
  readonly #path: string;
  readonly #opened: Map<string, BigIntStats>;
  // Closing any descriptor of a file drops all of the process's locks on it, so these stay open as long as SQLite's do.
  readonly #database: number;
  readonly #wal: number;
  readonly #index: number;
  #seen: { checkpoint: string | null; content: string } | undefined;

  /** The database must be open, in WAL mode. */
  constructor(path: string, lockFile: string) {
    const paths = [path, `${path}-wal`, `${path}-shm`, lockFile];
    this.#path = path;
    this.#opened = new Map(paths.map((each) => [each, statSync(each, { bigint: true })]));
    this.#database = openSync(path, "r");
    this.#wal = openSync(`${path}-wal`, "r");
    this.#index = openSync(`${path}-shm`, "r");
    this.findLoss();
  }

  /** Call it only once the database is closed. */
  close(): void {
    for (const descriptor of [this.#database, this.#wal, this.#index]) closeSync(descriptor);
  }

  /** Whether this name still leads to the file that was opened by it. */
  isOurs(path: string, found = statOf(path)): boolean {
    const opened = this.#opened.get(path);
    return found !== undefined && found.ino === opened?.ino && found.dev === opened.dev;
  }

  findLoss(): Loss | null {
    const index = this.#readIndex();
    const sizes: number[] = [];
    for (const path of this.#opened.keys()) {
      const found = statOf(path);
      if (!found || !this.isOurs(path, found)) return { name: basename(path), how: found ? "replaced" : "deleted" };
      sizes.push(Number(found.size));
    }
    const [databaseBytes, walBytes = 0] = sizes;
    const content = `${databaseBytes} ${readStart(this.#database, SIZE.databaseHeader).toString("hex")}`;
    const walSalt = new Uint32Array(readStart(this.#wal, SIZE.walHeader).buffer)[WAL_SALT_WORD];
    const after = this.#readIndex();
    // Another process, such as `token add`, may be in the middle of a checkpoint. The files then change for a good
    // reason, so no overwrite is reported.
    const checkpoint = index.checkpoint === after.checkpoint ? index.checkpoint : null;
    const seen = this.#seen;
    this.#seen = { checkpoint, content };
    if (checkpoint !== null && checkpoint === seen?.checkpoint && content !== seen.content)
      return { name: basename(this.#path), how: "overwritten" };
    const hasFrames = index.walBytes > 0 && after.walBytes >= index.walBytes && after.salt === index.salt;
    // Its length alone is not enough: a commit that is under way when the file is emptied makes it as long as before.
    const isWalLost = hasFrames && (walBytes < index.walBytes || walSalt !== index.salt);
    return isWalLost ? { name: `${basename(this.#path)}-wal`, how: "overwritten" } : null;
  }

  #readIndex(): Index {
    const { buffer } = readStart(this.#index, SIZE.indexHeader);
    const words = new Uint32Array(buffer);
    const frames = words[WORD.lastFrame] ?? 0;
    const pageBytes = new Uint16Array(buffer)[PAGE_SIZE_HALF_WORD] ?? 0;
    const [begun = 0, done = 0] = [words[WORD.checkpointBegun], words[WORD.checkpointed]];
    return {
      walBytes: frames && SIZE.walHeader + frames * (SIZE.frameHeader + pageBytes),
      salt: words[WORD.salt],
      checkpoint: begun === done ? `${words[WORD.salt]} ${done}` : null,
    };
  }
}
