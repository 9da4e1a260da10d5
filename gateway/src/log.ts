import { type DestinationStream, type Logger, pino } from "pino";

const MASK = "[redacted]";

/**
 * Patterns that find secrets by their shape. The first group stays and the rest is masked. No match crosses a closing
 * quote, so the line stays valid JSON.
 */
const SECRET_SHAPES: readonly RegExp[] = [
  /(\b(?:Bearer|Basic) )[\w.~+/=-]{6,}/g,
  /(\\*"[\w-]*(?:authorization|cookie|password|secret|token|application-key)\\*":\\*")(?:[^"\\]|\\[^"])*/gi,
  /(\b(?:abt|whsec)_)[\w+/=-]+/g,
  /(\b(?:bot)?)\d{6,}(?::|%3A)[\w-]{30,}/gi,
  /(:\/\/)[^\s/"\\]+(?=@)/g,
  /([?&][\w-]*(?:token|auth|key|secret|password|sig|signature)=)[^\s&"\\]+/gi,
  /(\/(?:waits|actions)\/)[\w-]+/g,
];

/** A shorter secret is not masked, because it cannot be told from ordinary text. */
const SHORTEST_SECRET = 6;

/** Removes secrets from a text: those known by value, and those known by shape. */
export function scrub(text: string, known: readonly string[] = []): string {
  const masked = known
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((line, secret) => line.replaceAll(JSON.stringify(secret).slice(1, -1), MASK), text);
  return SECRET_SHAPES.reduce((line, shape) => line.replace(shape, `$1${MASK}`), masked);
}

interface LogOptions {
  level?: string;
  secrets?: readonly string[];
  destination?: DestinationStream;
}

/** JSON lines on stderr. The whole line is scrubbed, so a secret inside a URL or an error's text goes too. */
export function createLog({ level = "info", secrets = [], destination = process.stderr }: LogOptions = {}): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => scrub(line, secrets) },
    },
    destination,
  );
}
