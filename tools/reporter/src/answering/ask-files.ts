// An ask's holder (a waiting hook, a plugin or the courier itself) and the courier meet in the spool's `asks` folder.
// ID.ask is there while the ask is open. The courier adds ID.answer, and a hook may add ID.printed.
// ID.applied or ID.gone stays until the gateway knows.
import { rmSync } from "node:fs";
import type { AskOffer, LinkEvents } from "@agentbeacon/contract";
import { writeJson } from "#files";
import type { ProcessId } from "../os/processes.ts";
import { pathIn, type Spool } from "../paths.ts";

export interface AskFile {
  offer: AskOffer;
  /** When its dialog was seen, or its turn had ended. */
  at: number;
  holder?: ProcessId;
}

/** A hook has printed the answer, and left. */
export interface PrintedFile {
  at: number;
  screenFile: string;
}

export type AnswerFile = Omit<LinkEvents["answer"], "id">;

export function askPath(spool: Spool, id: string, part: "ask" | "answer" | "printed" | "applied" | "gone"): string {
  return pathIn(spool, "asks", `${id}.${part}`);
}

/** Ends an ask, and deletes its text. That works on a full disk too. */
export function closeAskFile(spool: Spool, id: string, outcome: "applied" | "gone"): void {
  try {
    writeJson(askPath(spool, id, outcome), true);
  } finally {
    for (const part of ["ask", "answer", "printed"] as const) rmSync(askPath(spool, id, part), { force: true });
  }
}
