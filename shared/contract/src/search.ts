// What a search of history matches. The gateway finds events by it, and the page marks the hits.

/** What Unicode's decomposition leaves alone, though people type it plainly. */
const PLAIN: Readonly<Record<string, string>> = {
  ...{ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" },
  ...{ "‘": "'", "’": "'", "‚": "'", ʼ: "'", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"' },
  ...{ "‐": "-", "–": "-", "—": "-", "−": "-" },
};
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/**
 * Text in lower case, without accents, and with straight quotes. The search index holds it in this form, and deleting
 * from that needs the very same text, so a change here needs a migration.
 */
export function foldText(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(UNPLAIN, (letter) => PLAIN[letter] ?? letter)
    .normalize("NFC");
}

/** The folded texts that an event must all hold: each word, and each phrase in double quotes. */
export function searchWords(search: string): string[] {
  const parts = foldText(search).matchAll(/"([^"]+)"|\S+/g);
  return [...new Set(Array.from(parts, ([word, phrase]) => phrase ?? word))];
}

/**
 * A pattern for each word, for use on folded text. Among several words a number is matched only from its first digit,
 * so that `step 17` does not find step 117.
 */
export function searchPatterns(search: string): RegExp[] {
  return searchWords(search).map((word, _, words) => {
    const before = words.length > 1 && /^\d/.test(word) ? "(?:^|\\D)" : "";
    return new RegExp(`${before}(${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`);
  });
}
