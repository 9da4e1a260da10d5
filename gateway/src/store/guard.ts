import { dirname } from "node:path";
import { messageOf, UserError } from "@agentbeacon/contract";
import type { Logger } from "pino";
import { Emitter } from "../emitter.ts";
import type { Database } from "./database.ts";
import { lockFile } from "./open.ts";
import { type Loss, OpenFiles } from "./open-files.ts";
import { rescue } from "./rescue.ts";

/**
 * SQLite goes on writing to a file that was deleted or replaced, and reports success. This refuses every write from
 * then on, and saves what there is.
 */
export class Guard extends Emitter<{ lost: UserError }> {
  readonly #database: Database;
  readonly #log: Logger;
  #files: OpenFiles | undefined;
  #fault: UserError | null = null;

  constructor(database: Database, log: Logger) {
    super(log);
    this.#database = database;
    this.#log = log;
  }

  start(): void {
    const database = this.#database;
    // After a kill, SQLite's -shm file says that a checkpoint is under way until one has really run, and meanwhile an
    // overwritten file could not be noticed. So run one now.
    database.all("PRAGMA wal_checkpoint(PASSIVE)");
    this.#files = new OpenFiles(database.path, lockFile(dirname(database.path)));
    database.guardWrites(() => this.check());
  }

  /** Why nothing can be stored any more, or null. The fault lasts until the process is restarted. */
  check(): UserError | null {
    const files = this.#files;
    const loss = this.#fault ? null : files?.findLoss();
    if (!files || !loss) return this.#fault;
    this.#fault = new UserError(
      `${loss.name} was ${loss.how} while the gateway ran, so it stores nothing more, and stops. ` +
        `Start it again, unless systemd or Docker does. ${this.#rescue(files, loss)}`,
      "storage_failed",
    );
    this.#log.error({ home: dirname(this.#database.path) }, this.#fault.message);
    this.emit("lost", this.#fault);
    return this.#fault;
  }

  /** Closes the database, unless its files were lost: SQLite's last checkpoint would go into what took their place. */
  stop(): void {
    if (this.check()) return;
    this.#database.close();
    this.#files?.close();
    this.#files = undefined;
  }

  #rescue(files: OpenFiles, loss: Loss): string {
    try {
      return rescue(this.#database, files, loss, Date.now());
    } catch (error) {
      return `Its home folder could not be put in order (${messageOf(error)}). Check the disk, then run \`agentbeacon restore BACKUP\`.`;
    }
  }
}
