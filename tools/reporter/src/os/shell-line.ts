/** A word that sh, bash, zsh and fish all read as this text. In fish a backslash also escapes within single quotes. */
function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  return `'${word.replace(/['\\]/g, (mark) => `'\\${mark}'`)}'`;
}

/** A command for the person to paste into a shell. */
export function shellLine(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}
