// The login links of `agentbeacon open --answer`. The command writes them here, and the gateway spends them.
import { randomBytes } from "node:crypto";
import type { Database } from "./database.ts";
import { type AnswerLink, loadKept, saveKept } from "./kept.ts";
import { hashToken } from "./tokens.ts";

export const LINK_LASTS_MS = 5 * 60_000;

export const idOfLink = (code: string): string => hashToken(code).toString("hex");

const loadAll = (database: Database): AnswerLink[] => loadKept(database, "answer links") ?? [];

export function saveAnswerLink(
  database: Database,
  device: Pick<AnswerLink, "name" | "history">,
  now: number,
): { code: string; expiresAt: number } {
  const [code, expiresAt] = [randomBytes(16).toString("base64url"), now + LINK_LASTS_MS];
  database.write(() => {
    const fresh = loadAll(database).filter((link) => link.expiresAt > now);
    saveKept(database, "answer links", [...fresh, { ...device, id: idOfLink(code), expiresAt }]);
  });
  return { code, expiresAt };
}

export function findAnswerLink(database: Database, id: string): AnswerLink | undefined {
  return loadAll(database).find((link) => link.id === id);
}

export function spendAnswerLink(database: Database, id: string): void {
  const others = (): AnswerLink[] => loadAll(database).filter((link) => link.id !== id);
  database.write(() => saveKept(database, "answer links", others()));
}
