import type { DialogHook } from "../../answering/answerer.ts";

export function followDialog(_hook: DialogHook): () => boolean {
  return () => false;
}
