// The frames of docs/serial-protocol.md.

const HEADER = Buffer.from("IMPROV\x01");
const LINE_FEED = Buffer.from("\n");
/** When this many bytes have come with no line break and no frame, they are passed on as one line of the log. */
const LONGEST_LINE_BYTES = 4096;

export const FRAME = { state: 1, error: 2, command: 3, result: 4 } as const;
export const ERROR = { none: 0, invalid: 1, unknownCommand: 2, cannotJoin: 3, cannotStore: 255 } as const;
export const COMMAND = {
  wifi: 1,
  info: 3,
  scan: 4,
  status: 0xa0,
  broker: 0xa1,
  authority: 0xa2,
  look: 0xa3,
  testPattern: 0xa4,
  erase: 0xa5,
  feed: 0xa6,
  piece: 0xa7,
  /** Never sent. It marks the results in which a display reports a press. */
  press: 0xa8,
} as const;

/** The most that the strings of one frame may take, counting the length byte of each. */
export const STRINGS_BYTES = 253;

export interface Frame {
  type: number;
  data: Buffer;
}

export type Field = string | Uint8Array;

function checksum(bytes: Buffer): number {
  return bytes.reduce((sum, byte) => sum + byte, 0) & 0xff;
}

export function encodeFrame({ type, data }: Frame): Buffer {
  const body = Buffer.concat([HEADER, Buffer.of(type, data.length), data]);
  return Buffer.concat([LINE_FEED, body, Buffer.of(checksum(body)), LINE_FEED]);
}

/** The data of a command or a result. */
export function encodeCall(command: number, fields: Field[]): Buffer {
  const strings = Buffer.concat(fields.flatMap((field) => [Buffer.of(Buffer.byteLength(field)), Buffer.from(field)]));
  if (strings.length > STRINGS_BYTES) throw new RangeError(`command ${command} does not fit in a frame`);
  return Buffer.concat([Buffer.of(command, strings.length), strings]);
}

export function decodeStrings(data: Buffer): string[] {
  const strings: string[] = [];
  for (let at = 2; at < data.length; at += 1 + data.readUInt8(at)) {
    strings.push(data.toString("utf8", at + 1, at + 1 + data.readUInt8(at)));
  }
  return strings;
}

/** Separates a display's output into frames and lines of its log, in whatever chunks the bytes arrive. */
export class FrameReader {
  #pending = Buffer.alloc(0);

  *read(bytes: Buffer): Generator<Frame | string> {
    this.#pending = Buffer.concat([this.#pending, bytes]);
    for (;;) {
      const start = this.#pending.indexOf(HEADER);
      const lineEnd = this.#pending.indexOf(LINE_FEED);
      if (lineEnd >= 0 && (start < 0 || lineEnd < start)) yield this.#take(lineEnd + 1).toString();
      else if (start > 0) yield this.#take(start).toString();
      else if (start < 0 && this.#pending.length > LONGEST_LINE_BYTES) yield this.#take(-HEADER.length).toString();
      else if (start < 0) return;
      else {
        const dataAt = HEADER.length + 2;
        const end = dataAt + (this.#pending[dataAt - 1] ?? 0);
        if (this.#pending.length <= end) return;
        if (this.#pending[end] === checksum(this.#pending.subarray(0, end))) {
          const frame = this.#take(end + 1);
          yield { type: frame.readUInt8(HEADER.length), data: frame.subarray(dataAt, end) };
        } else {
          // A bad checksum. A restart may have cut this frame short, and the next may begin inside it.
          // So skip only the header.
          this.#take(HEADER.length);
        }
      }
    }
  }

  #take(length: number): Buffer {
    const taken = this.#pending.subarray(0, length);
    this.#pending = this.#pending.subarray(length);
    return taken;
  }
}
