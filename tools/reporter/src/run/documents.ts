import { JsonPicker, type Shape } from "./json-picker.ts";
import type { LineReader } from "./lines.ts";

const NEWLINE = 0x0a;
const [BRACE, BRACKET] = Buffer.from("{[");

export interface DocumentReader {
  /** A document may be beginning. Whatever was taken since the last `confirm` does not count. */
  begin(): void;
  /** The document's object, or an item of its array. */
  take(picked: unknown): void;
  /** The document was whole. */
  confirm(): void;
}

/**
 * Finds JSON documents among any other output, and holds none of them. One begins at the start of a line, and is that
 * line. If its first bracket stands alone, as `jq .` prints it, it goes on over the indented lines that follow.
 */
export function readDocuments(shape: Shape, reader: DocumentReader): LineReader {
  let picker: JsonPicker | undefined;
  let isLineStart = true;
  let isIndented = false;

  function endLine(): void {
    if (picker?.isWhole) reader.confirm();
    isIndented ||= picker?.hasJustBegun === true;
    if (picker?.isWhole || !isIndented) picker = undefined;
  }

  return {
    write(chunk) {
      for (let start = 0; start < chunk.length; ) {
        if (isLineStart && (chunk[start] === BRACE || chunk[start] === BRACKET)) {
          picker = new JsonPicker(shape, (picked) => reader.take(picked));
          isIndented = false;
          reader.begin();
        }
        const newline = chunk.indexOf(NEWLINE, start);
        isLineStart = newline >= 0;
        // The line break is left out, so a text is still read after the `echo` of some shells has broken it into lines.
        const end = isLineStart ? newline : chunk.length;
        picker?.write(chunk, start, end);
        if (isLineStart) endLine();
        start = end + 1;
      }
    },
    end: endLine,
  };
}
