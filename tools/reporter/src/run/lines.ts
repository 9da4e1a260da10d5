const NEWLINE = 0x0a;
const MB = 1_000_000;

/** A prompt with pictures, or a whole conversation as one array, is a single line of many megabytes. */
export const LONGEST_LINE = 64 * MB;

export interface LineReader {
  write(chunk: Buffer): void;
  /** Gives a last line that has no line break. */
  end(): void;
}

/** Cuts passing bytes into lines. One past the limit is skipped, so that endless output cannot fill the memory. */
export function readLines(take: (line: string) => void, warn: (problem: string) => void): LineReader {
  let parts: Buffer[] = [];
  let size = 0;

  function keep(part: Buffer): void {
    size += part.length;
    if (size > LONGEST_LINE) parts = [];
    else parts.push(part);
  }

  function end(): void {
    const [lines, skipped] = [Buffer.concat(parts).toString(), size > LONGEST_LINE];
    [parts, size] = [[], 0];
    if (skipped) warn(`a line is over the limit of ${LONGEST_LINE / MB} MB. It was passed on, but not read.`);
    else for (const line of lines.split("\n")) take(line);
  }

  return {
    write(chunk) {
      const [first, last] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
      if (first >= 0) {
        keep(chunk.subarray(0, first));
        end();
      }
      if (last > first) {
        keep(chunk.subarray(first + 1, last));
        end();
      }
      keep(chunk.subarray(last + 1));
    },
    end,
  };
}
