/** Words as a line to paste into a shell. */
export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

/**
 * Takes the gateway's address as $1 and the hash as $2. ~/.local needs no root, and outlasts a version manager's Node,
 * whose own global folder is deleted with it. macOS always has shasum, and a small Linux has only sha256sum.
 */
const INSTALL = [
  'd=$(mktemp -d); trap "rm -r \\"\\$d\\"" EXIT; cd "$d"',
  'curl -fgsSO "$1/api/v1/package/$2.tar"',
  'echo "$2  $2.tar" | "$(command -v shasum || echo sha256sum)" -c -',
  'npm install -g --prefix ~/.local --ignore-scripts --engine-strict "./$2.tar"',
  '[ "$(command -v agentbeacon)" -ef ~/.local/bin/agentbeacon ] || echo "Put ~/.local/bin first on your PATH."',
].join("; ");

/**
 * The line that fetches a gateway's package, checks its hash, installs it, and runs `connect` with these arguments.
 * Its work is done by sh, so the person's own shell may be any, and keeps its folder.
 */
export function installLine(url: string, sha256: string, connect: readonly string[] = []): string {
  const install = shellLine(["sh", "-ec", INSTALL, "sh", url, sha256]);
  return `${install} && ~/.local/bin/agentbeacon ${shellLine(["connect", ...connect])}`;
}
