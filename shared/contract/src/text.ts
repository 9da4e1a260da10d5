const ELLIPSIS = "…";

/** The longest start of `text` that costs at most `budget` and ends between two whole characters. */
function wholePrefix(text: string, budget: number, cost: (character: string) => number): string {
  let kept = "";
  let spent = 0;
  // Segmenting is slow on long texts, and no code point costs less than 1 or takes more than 2 units.
  for (const { segment } of new Intl.Segmenter().segment(text.slice(0, budget * 2 + 32))) {
    spent += cost(segment);
    if (spent > budget) break;
    kept += segment;
  }
  return kept;
}

/** Cuts `text` so that `cost` of it is at most `limit`, between characters, and marks the cut. */
export function cutToFit(text: string, limit: number, cost: (text: string) => number): string {
  if (text.length <= limit * 2 && cost(text) <= limit) return text;
  const room = limit - cost(ELLIPSIS);
  return room < 0 ? "" : wholePrefix(text, room, cost).trimEnd() + ELLIPSIS;
}

/** At most `limit` code points. */
export function cutText(text: string, limit: number): string {
  return text.length <= limit ? text : cutToFit(text, limit, (part) => [...part].length);
}

export function utf8Bytes(text: string): number {
  return new TextEncoder().encode(text).length;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const CONTROLS = /\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that no terminal obeys and every output can encode. Line breaks and tabs stay. */
export function plainText(text: string): string {
  return text.toWellFormed().replace(/\r\n?/g, "\n").replace(CONTROLS, "").trim();
}

export function oneLine(text: string): string {
  return plainText(text).replace(/\s+/g, " ");
}
