import { renderUnicodeCompact } from "uqr";

/** White on black whatever the terminal's theme: not every camera reads a code in negative. */
export function qrCode(text: string): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return process.stdout.isTTY && process.stdout.hasColors() ? code.replace(/.+/g, "\x1b[97;40m$&\x1b[0m") : code;
}
