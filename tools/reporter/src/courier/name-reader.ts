import { statSync } from "node:fs";
import type { ObservationDraft } from "../agents/adapter.ts";
import { ADAPTERS } from "../agents/adapters.ts";
import { type Names, namesDraft } from "../agents/names.ts";
import { digest } from "../digest.ts";
import { inSamePeriod } from "../os/process-tree.ts";
import type { Watch } from "./watches.ts";

const LOOK_EVERY_MS = 2000;

/** A line may have been half written at the last look, so reading begins this far before where that ended. */
const OVERLAP_BYTES = 4096;

/** Follows one session's names in the agent's files: a generated title, and a `/rename`, which fires no hook. */
export class NameReader {
  #lookedAt?: number;
  #read?: { file: string; size: number; mtimeMs: number };
  #names: Names = {};

  look({ transcript, sessionId, named }: Watch, now: number): ObservationDraft[] {
    const source = transcript && ADAPTERS[transcript.agent].names;
    if (!source || inSamePeriod(this.#lookedAt, now, LOOK_EVERY_MS)) return [];
    this.#lookedAt = now;
    const file = source.fileOf(transcript.path);
    const { size = 0, mtimeMs = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
    const before = this.#read?.file === file ? this.#read : undefined;
    if (before?.size !== size || before.mtimeMs !== mtimeMs) {
      // Noted first, so that a file which cannot be read fails one look, and not all.
      this.#read = { file, size, mtimeMs };
      const from = before && before.size < size ? Math.max(0, before.size - OVERLAP_BYTES) : 0;
      const { givenTitle, ownTitle } = source.read(file, transcript.sessionId ?? sessionId, from);
      this.#names = { givenTitle: givenTitle ?? this.#names.givenTitle, ownTitle: ownTitle ?? this.#names.ownTitle };
    }
    const found = digest(JSON.stringify(this.#names));
    const isNews = found !== named && (this.#names.givenTitle || this.#names.ownTitle);
    return isNews ? [{ ...namesDraft(this.#names), named: found }] : [];
  }
}
