import { secretsInCommands } from "./command-secrets.ts";

export const MASK = "[masked]";

const SECRET_NAME =
  "(?:secret|token|passw(?:or)?d|passphrase|pwd|_pass|credentials?|(?:api|access|private|secret|_)[_-]?key)";
const VALUE = String.raw`(?:\[masked\]|"[^"\n]+"?|'[^'\n]+'?|(?:[^\s"'&;,\x60]|\x60(?=\w))+)`;

/** Each keeps its first group, if it has one, and masks the rest. */
const SECRETS: readonly RegExp[] = [
  /()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/g,
  /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g,
  /(\b(?:authorization|cookie)["']?\s{0,3}[:=]\s{0,3}["']?(?:(?:bearer|basic|token) )?)[^\n"']+/gi,
  /(\bbearer )(?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{8,}/gi,
  new RegExp(`(${SECRET_NAME}(?:["']? ?= ?|["']: ?))${VALUE}`, "gi"),
  // After a bare colon, prose such as "the token: it expired" is more likely than a secret of letters alone.
  new RegExp(String.raw`(${SECRET_NAME}: {0,3})(?=["']|\S{0,200}[\d_@#$%!])${VALUE}`, "gi"),
  new RegExp(`(pass(?:word|wd|phrase): {0,3})${VALUE}`, "gi"),
  new RegExp(String.raw`((?<!\S)--?[\w-]{0,30}${SECRET_NAME} +)(?!-)${VALUE}`, "gi"),
  new RegExp(
    String.raw`((?<!\S)--?(?:pass|pw|(?:src|dest|new)?(?:store|key)pass|requirepass|masterauth|auth-?key)[ =])(?!-|pass:)${VALUE}`,
    "g",
  ),
  new RegExp(
    String.raw`(\b(?:SSHPASS|PASS|[A-Z]{2,20}_(?:AUTH|PW))=|:_auth=|[ ="']pass:(?=\S)| /p(?:assword)?:(?![\w.]{1,60}=))${VALUE}`,
    "g",
  ),
  // SQL. In small letters, "password 'x'" is a statement only after the words that begin one.
  /(\b(?:PASSWORD(?: FOR \S{1,100} ?=)?|IDENTIFIED (?:WITH \w{1,40} )?(?:BY|AS))[ (]{1,3}[EN]?\\?["'])(?:[^\n"'\\]|\\(?!["'])|'')+/g,
  /(\b(?:(?:alter|create) (?:user|role) [^\n;]{1,200}?\bpassword|identified (?:with \w{1,40} )?by) {1,3}\\?["'])(?:[^\n"'\\]|\\(?!["'])|'')+/gi,
  /(\bIDENTIFIED BY )(?!PASSWORD\b)[^\s"'\\;[]+/g,
  /()\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|whsec_|abt_|tk_|AIza|ya29\.)(?=[\w-]{0,200}[\dA-Z])[\w+/=-]{16,}/g,
  /()\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /()(?<!\d)\d{8,10}:[\w-]{35}(?![\w-])/g,
  /(hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/|\/api\/v1\/waits\/)[\w-]{8,}(?:\/(?!resolve)[\w-]+)*/g,
];

const TOO_SHORT_FOR_A_SECRET = /^[\w./-]{0,18}$/;

/** Random text changes between digits, capitals and small letters far more often than names, paths and hashes do. */
function looksRandom(word: string): boolean {
  if (!/[a-z]/.test(word) || !/[A-Z]/.test(word) || !/\d/.test(word)) return false;
  const runs = word.match(/[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+/g) ?? [];
  return runs.length > word.length * 0.36;
}

function maskCommands(text: string): string {
  let masked = "";
  let done = 0;
  for (const { start, end } of secretsInCommands(text).sort((a, b) => a.start - b.start)) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** The text with whatever looks like a password, a key or a token replaced. */
export function mask(text: string): string {
  // Most hooks carry only a project's and a branch's name, and need not compile the patterns for those.
  if (TOO_SHORT_FOR_A_SECRET.test(text)) return text;
  const named = SECRETS.reduce((masked, secret) => masked.replace(secret, `$1${MASK}`), maskCommands(text));
  return named.replace(/[\w+/-]{32,}={0,2}/g, (word) => (looksRandom(word) ? MASK : word));
}
