import { codeOf, messageOf, UserError } from "@agentbeacon/contract";
import Libsql from "libsql";

/** libsql aborts the process on a boolean or a lone Buffer, and binds undefined as NULL. */
export type Value = string | number | null;

/** What a failure of the disk or the file means to the person, or null for an error that is neither. */
export function storageFault(error: unknown, path: string): UserError | null {
  const code = codeOf(error) ?? "";
  const fault = (message: string, as: "disk_full" | "storage_failed" = "storage_failed"): UserError =>
    new UserError(message, as, { cause: error });
  if (code === "SQLITE_FULL" || code === "ENOSPC") {
    return fault(
      `the disk that holds ${path} is full, so this was not stored. Free some space, and send it again.`,
      "disk_full",
    );
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return fault(
      `the database ${path} is damaged (${messageOf(error)}). It was left as it is.\n` +
        "Run `agentbeacon restore BACKUP`, which keeps it. To start afresh, move it and its -wal file aside.",
    );
  }
  if (/^SQLITE_(IOERR|BUSY|LOCKED|READONLY|CANTOPEN|PERM)/.test(code)) {
    return fault(
      `cannot write to ${path} (${messageOf(error)}). Check the disk's free space and the file's permissions.`,
    );
  }
  return null;
}

/** The only code that touches libsql. It guards against that library's pitfalls, each noted where it applies. */
export class Database {
  readonly path: string;
  readonly #connection: Libsql.Database;
  readonly #statements = new Map<string, Libsql.Statement<unknown[]>>();
  #writing = false;
  #open = true;
  #findFault: () => UserError | null = () => null;

  constructor(path: string, busyTimeoutMs = 5000) {
    this.path = path;
    this.#connection = new Libsql(path);
    this.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}`);
  }

  /** For pragmas and schema changes, which take no values. */
  exec(sql: string): void {
    this.#live().exec(sql);
  }

  /** There is no `get`: libsql's keeps throwing once it has thrown. */
  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#execute(sql, values, (statement, bound) => statement.all(bound) as Row[]);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#change(sql, values).changes;
  }

  /** Returns the new row's id. `RETURNING` would break the commit. */
  insert(sql: string, ...values: Value[]): number {
    return Number(this.#change(sql, values).lastInsertRowid);
  }

  /** `findFault` is asked before and after every transaction, and what it returns fails that transaction. */
  guardWrites(findFault: () => UserError | null): void {
    this.#findFault = findFault;
  }

  /** One transaction, on disk when this returns. One that changes nothing writes nothing. */
  write<T>(work: () => T): T {
    this.#refuseOnFault();
    const result = this.#transact(work);
    this.#refuseOnFault();
    return result;
  }

  close(): void {
    if (this.#open) this.#connection.close();
    this.#open = false;
    this.#statements.clear();
  }

  #refuseOnFault(): void {
    const fault = this.#findFault();
    if (fault) throw fault;
  }

  #transact<T>(work: () => T): T {
    try {
      this.exec("BEGIN IMMEDIATE");
      this.#writing = true;
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#open && this.#connection.inTransaction) this.exec("ROLLBACK");
      throw storageFault(error, this.path) ?? error;
    } finally {
      this.#writing = false;
    }
  }

  #change(sql: string, values: Value[]): Libsql.RunResult {
    // Writes need a transaction: in libsql, once a statement outside one meets SQLITE_BUSY, later writes report success
    // and are lost.
    if (!this.#writing) throw new Error("a write outside Database.write");
    return this.#execute(sql, values, (statement, bound) => statement.run(bound));
  }

  #live(): Libsql.Database {
    if (!this.#open) throw new Error("the database is closed");
    return this.#connection;
  }

  #execute<T>(sql: string, values: Value[], use: (statement: Libsql.Statement<unknown[]>, values: Value[]) => T): T {
    const bound = values.map((value) => {
      // libsql cuts text at a NUL.
      if (typeof value === "string") return value.replaceAll("\0", "\ufffd");
      if (typeof value === "number" || value === null) return value;
      throw new TypeError(`cannot store a value of type ${typeof value}`);
    });
    const statement = this.#statements.get(sql) ?? this.#live().prepare(sql);
    // Take the statement out of the cache while it runs, so that one that throws is never used again.
    this.#statements.delete(sql);
    const result = use(statement, bound);
    this.#statements.set(sql, statement);
    return result;
  }
}
