import type { Environment } from "@agentbeacon/contract/home";

const QUOTED = String.raw`'([^']*)'|"((?:[^"\\]|\\[^])*)"|\$'((?:[^'\\]|\\[^])*)'`;
const VARIABLE = new RegExp(String.raw`(?:export|declare -\w+) (?<name>[^\s=]+)(?:=(?<word>(?:${QUOTED})+))?\n`, "gy");
const PART = new RegExp(QUOTED, "g");

const CONTROLS: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, E: 27 };

function unquote(_: string, single?: string, double?: string, escaped = ""): string {
  return (
    single ??
    double?.replace(/\\([$`"\\])/g, "$1") ??
    escaped.replace(/\\(?:([0-7]{3})|(.))/gs, (_all, octal: string | undefined, letter: string) =>
      String.fromCharCode(octal ? Number.parseInt(octal, 8) : (CONTROLS[letter] ?? letter.charCodeAt(0))),
    )
  );
}

/**
 * The environment that `export -p` has printed in dash, BusyBox or bash, which is the only way for a shell to list it
 * without starting a program. Undefined if any of it is in another form.
 */
export function parseExports(printed: Buffer): Environment | undefined {
  // Read as bytes, since bash may write one character as several escapes.
  const text = printed.toString("latin1");
  const env: Record<string, string> = {};
  let length = 0;
  for (const { 0: whole, groups: { name = "", word } = {} } of text.matchAll(VARIABLE)) {
    length += whole.length;
    if (word !== undefined) env[name] = Buffer.from(word.replace(PART, unquote), "latin1").toString();
  }
  return length === text.length ? env : undefined;
}
