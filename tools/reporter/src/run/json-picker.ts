import { StringDecoder } from "node:string_decoder";
import { parseWhole } from "#files";

/**
 * The parts of a JSON value to keep: all of it, these members of an object, or these parts of each item of an array.
 * Texts, numbers and the like fit any shape. An object or an array that does not fit becomes null.
 */
export type Shape = "all" | { readonly [member: string]: Shape } | readonly [Shape];

/** Of a text that is more than twice this long, only this much of each end is kept. */
export const TEXT_END_CHARS = 100_000;
export const MOST_ITEMS = 1000;
const MOST_DEPTH = 10_000;
const LONGEST_LITERAL = 1000;

const byteOf = (character: string): number => character.charCodeAt(0);
const [QUOTE, BACKSLASH, SPACE, U] = [byteOf('"'), byteOf("\\"), byteOf(" "), byteOf("u")];
const [BLANK, LITERAL] = [1, 2];
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  return /[ \t\r\n]/.test(character) ? BLANK : /[\w.+-]/.test(character) ? LITERAL : 0;
});
const VALID_LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

/** An object or an array that has begun. `kept` is null if it is only being read past. */
interface Open {
  closer: "}" | "]";
  shape?: Shape;
  kept: Record<string, unknown> | unknown[] | null;
  member: string;
}

function shapeWithin({ shape, kept, member }: Open): Shape | undefined {
  if (!kept || !shape || (Array.isArray(kept) && kept.length >= MOST_ITEMS)) return undefined;
  if (shape === "all") return shape;
  const part = Array.isArray(kept) ? "0" : member;
  return Object.hasOwn(shape, part) ? (shape as Record<string, Shape>)[part] : undefined;
}

/**
 * Reads a JSON object, or an array of them, as its bytes pass, and keeps only the parts in `shape`. `JSON.parse` and
 * the streaming parsers hold at least each text whole, and one tool's output can be most of a document.
 */
export class JsonPicker {
  readonly #shape: Shape;
  readonly #take: (picked: unknown) => void;
  readonly #open: Open[] = [];
  #expects: "value" | "member" | "colon" | "comma" | "nothing" | "broken" = "value";
  #isEmpty = false;
  #literal = "";
  #isInText = false;
  /** How many bytes of an escape have been read. `\u0000` has six, and any other two. */
  #escapeRead = 0;
  /** Undefined if the text is not kept. */
  #text?: string;
  /** An escape that a chunk ended in. */
  #unfinished = "";
  /** Only a text that spans chunks needs one. */
  #decoder?: StringDecoder;

  /** `take` is given the object, or each item of the array, as it ends. The whole may yet turn out to be broken. */
  constructor(shape: Shape, take: (picked: unknown) => void) {
    this.#shape = shape;
    this.#take = take;
  }

  get isWhole(): boolean {
    return this.#expects === "nothing" && this.#literal === "";
  }

  /** Nothing has come since the first bracket. */
  get hasJustBegun(): boolean {
    return this.#open.length === 1 && this.#isEmpty && this.#literal === "" && !this.#isInText;
  }

  write(bytes: Buffer, start: number, end: number): void {
    for (let at = start; at < end && this.#expects !== "broken"; ) {
      if (this.#isInText) {
        at = this.#readText(bytes, at, end);
        continue;
      }
      const byte = bytes[at++] as number;
      const kind = KINDS[byte];
      if (kind === LITERAL) this.#literal += String.fromCharCode(byte);
      if (this.#literal !== "" && (kind !== LITERAL || this.#literal.length > LONGEST_LITERAL)) this.#endLiteral();
      if (kind === 0 && !this.#takeMark(String.fromCharCode(byte))) this.#expects = "broken";
    }
  }

  /** The shape of the value that comes next, or undefined if it is not kept. */
  #nextShape(): Shape | undefined {
    const parent = this.#open.at(-1);
    return !parent || this.#isAtTop() ? this.#shape : shapeWithin(parent);
  }

  /** Whether the next value is an item of the outermost array. */
  #isAtTop(): boolean {
    return this.#open.length === 1 && this.#open[0]?.closer === "]";
  }

  /** Returns whether JSON allows the mark here. */
  #takeMark(mark: string): boolean {
    const expects = this.#expects;
    const parent = this.#open.at(-1);
    const wasEmpty = this.#isEmpty;
    this.#isEmpty = false;
    if (mark === '"' && (expects === "value" || expects === "member")) {
      this.#isInText = true;
      this.#text = (expects === "member" ? parent?.kept : this.#nextShape()) ? "" : undefined;
    } else if ((mark === "{" || mark === "[") && expects === "value" && this.#open.length < MOST_DEPTH) {
      const shape = this.#nextShape();
      const fits = shape === "all" || (shape !== undefined && Array.isArray(shape) === (mark === "["));
      this.#open.push({
        closer: mark === "[" ? "]" : "}",
        shape,
        kept: fits ? (mark === "[" ? [] : {}) : null,
        member: "",
      });
      this.#expects = mark === "[" ? "value" : "member";
      this.#isEmpty = true;
    } else if (mark === parent?.closer && (expects === "comma" || (wasEmpty && expects !== "broken"))) {
      this.#open.pop();
      if (this.#open.length === 0 && mark === "]") this.#expects = "nothing";
      else this.#endValue(parent.kept);
    } else if (mark === "," && expects === "comma") {
      this.#expects = parent?.closer === "]" ? "value" : "member";
    } else if (mark === ":" && expects === "colon") {
      this.#expects = "value";
    } else {
      return false;
    }
    return true;
  }

  #endValue(value: unknown): void {
    const parent = this.#open.at(-1);
    this.#expects = parent ? "comma" : "nothing";
    if (!parent || this.#isAtTop()) this.#take(value);
    else if (!parent.kept || !shapeWithin(parent)) return;
    else if (Array.isArray(parent.kept)) parent.kept.push(value);
    else if (parent.member !== "__proto__") parent.kept[parent.member] = value;
  }

  #endLiteral(): void {
    const literal = this.#literal;
    this.#literal = "";
    this.#isEmpty = false;
    if (this.#expects !== "value" || !VALID_LITERAL.test(literal)) this.#expects = "broken";
    else this.#endValue(this.#nextShape() && JSON.parse(literal));
  }

  /** Reads to the closing quote or to `end`, and returns where to go on. */
  #readText(bytes: Buffer, start: number, end: number): number {
    let at = start;
    let read = this.#escapeRead;
    for (; at < end; at++) {
      const byte = bytes[at] as number;
      if (byte < SPACE) this.#expects = "broken";
      if (read > 0) {
        read = read === 5 || (read === 1 && byte !== U) ? 0 : read + 1;
      } else if (byte === BACKSLASH) read = 1;
      else if (byte === QUOTE) break;
    }
    this.#escapeRead = read;
    this.#isInText = at === end;
    if (this.#text !== undefined) this.#keepText(this.#decode(bytes, start, at));
    if (this.#isInText) return end;
    const parent = this.#open.at(-1);
    if (this.#expects === "value") this.#endValue(this.#text);
    else if (this.#expects === "member" && parent) {
      parent.member = this.#text ?? "";
      this.#expects = "colon";
    }
    return at + 1;
  }

  #decode(bytes: Buffer, start: number, end: number): string {
    if (this.#isInText) this.#decoder ??= new StringDecoder();
    const decoder = this.#decoder;
    if (!decoder) return bytes.toString("utf8", start, end);
    if (this.#isInText) return decoder.write(bytes.subarray(start, end));
    this.#decoder = undefined;
    return decoder.end(bytes.subarray(start, end));
  }

  #keepText(part: string): void {
    const escaped = this.#unfinished + part;
    const whole = escaped.length - this.#escapeRead;
    this.#unfinished = escaped.slice(whole);
    const more = escaped.includes("\\") ? parseWhole<string>(`"${escaped.slice(0, whole)}"`) : escaped;
    if (more === undefined) this.#expects = "broken";
    const text = `${this.#text}${more}`;
    this.#text = text.length > 2 * TEXT_END_CHARS ? text.slice(0, TEXT_END_CHARS) + text.slice(-TEXT_END_CHARS) : text;
  }
}
