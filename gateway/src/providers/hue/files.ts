import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder, readTextFile } from "@agentbeacon/contract/home";
import { z } from "zod";
import { lampSchema } from "./lamp.ts";

const FORMAT = 1;

const pairingSchema = z.object({
  id: z.string(),
  host: z.string(),
  port: z.int(),
  /** Pins a self-signed certificate. */
  fingerprint: z.string().optional(),
  key: z.string(),
});
export type Pairing = z.infer<typeof pairingSchema>;

const choiceSchema = z.object({
  id: z.string(),
  kind: z.enum(["light", "room", "zone"]),
  name: z.string(),
  machine: z.string().optional(),
  project: z.string().optional(),
});
export type Choice = z.infer<typeof choiceSchema>;

const setupSchema = z.object({ bridge: pairingSchema, use: z.array(choiceSchema) });
export type Setup = z.infer<typeof setupSchema>;

/** One JSON file that only its owner can read, and that is never half written. */
export class StoredFile<T extends object> {
  readonly path: string;
  readonly #schema: z.ZodType<T>;

  constructor(path: string, schema: z.ZodType<T>) {
    this.path = path;
    this.#schema = schema;
  }

  read(): T | null {
    const text = readTextFile(this.path);
    if (text === null) return null;
    try {
      const stored = JSON.parse(text);
      if (stored.v > FORMAT) throw new UserError(`${this.path} is from a newer AgentBeacon. Upgrade this one.`);
      return this.#schema.parse(stored);
    } catch (cause) {
      if (cause instanceof UserError) throw cause;
      // The parser's own message is left out: it quotes the file, which holds the bridge's key.
      throw new UserError(`${this.path} is damaged. Restore it from a backup, or delete it.`);
    }
  }

  async write(value: T): Promise<void> {
    const draft = `${this.path}.${process.pid}.draft`;
    try {
      await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
      await writeFile(draft, `${JSON.stringify({ v: FORMAT, ...value }, null, 2)}\n`, { mode: 0o600, flush: true });
      await rename(draft, this.path);
    } catch (cause) {
      throw new UserError(`cannot write ${this.path}: ${messageOf(cause)}`, "storage_failed", { cause });
    }
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }
}

const lampsSchema = z.object({ lamps: z.record(z.string(), lampSchema) });

export interface HueFiles {
  /** A folder of their own, so that watching it does not wake on every write to the database. */
  folder: string;
  setup: StoredFile<Setup>;
  lamps: StoredFile<z.infer<typeof lampsSchema>>;
  /** Exists while `hue test` drives the lights. Until its time, a running gateway or `hue run` leaves them alone. */
  test: StoredFile<{ until: number }>;
}

export function hueFiles(env: Environment): HueFiles {
  const folder = join(homeFolder(env), "hue");
  return {
    folder,
    setup: new StoredFile(join(folder, "bridge.json"), setupSchema),
    lamps: new StoredFile(join(folder, "lights.json"), lampsSchema),
    test: new StoredFile(join(folder, "test.json"), z.object({ until: z.number() })),
  };
}
