import { LIMITS } from "./limits.ts";

export interface Identity {
  machine: string;
  agent: string;
  sessionId: string;
}

export const DEFAULT_AGENT = "unknown";
export const DEFAULT_SESSION_ID = "default";

const HASH_CHARS = 16;

/** 64-bit FNV-1a. It only tells long ids of one machine apart, and needs no crypto module. */
function hash(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) {
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  }
  return value.toString(16).padStart(HASH_CHARS, "0");
}

function percentEncode(text: string): string {
  const bytes = new TextEncoder().encode(text);
  return Array.from(bytes, (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
}

/** Makes one part of a key safe in a topic and a path. */
export function encodePart(part: string): string {
  const encoded = part.replace(/[^A-Za-z0-9._-]+/g, percentEncode);
  if (encoded.length <= LIMITS.keyPartBytes) return encoded;
  const prefix = encoded.slice(0, LIMITS.keyPartBytes - HASH_CHARS - 1).replace(/%.?$/, "");
  return `${prefix}~${hash(part)}`;
}

export function sessionKey({ machine, agent, sessionId }: Identity): string {
  return `${encodePart(machine)}:${encodePart(agent)}:${encodePart(sessionId)}`;
}
