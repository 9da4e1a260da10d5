import { SECRET_USES, type SecretUse } from "./secret-programs.ts";
import { type Command, type Pipeline, pipelinesIn, type Span, type Word } from "./shell-words.ts";

/** As in `bash -c "ssh db 'redis-cli …'"`. The limit keeps the work linear. */
const DEEPEST_QUOTE = 3;

const SECRET_SETTING =
  /(?:secret|token|pass(?:w(?:or)?d|phrase)?|pwd|(?:api|access|private|secret|_)[_.-]?key|[_:a-z]auth)$|^(?:github-oauth|gitlab-token|pypi-token)\./i;
const SETS = /^(?:set|setx|setenv|config|configure|[\w-]+:set|set-\w+)$/i;
const PROSE = /^(?:the|an?|your|my|its|to|in|as|on|of|and|or|for|from|with|is|has|was|true|false)\W?$/;
const STORE = /^(?:[\w-]*secrets?(?:manager)?|kv|keyvault|vault|bao|ssm|--secret|--secure)(?::(?:set|add))?$/;
const STORES = /^(?:\w+:)?(?:set|put|create|add|update|write|patch|import)(?:-secret(?:-value)?|-parameter)?$/;
const VALUE_FLAGS = "-b --body --value --secret-string --secret-binary --data --plaintext";
const READS_SECRET =
  /^--?(?:[\w-]{0,20}(?:pass|token|key|secret)[\w-]{0,20}-(?:stdin|fd)|stdin-?pass\w*|with-(?:token|api-key))\b/;
/** A variable, a command's output, a file, the standard input, or a container's ports. */
const NO_SECRET =
  /^(?:"?\$(?:[A-Za-z_]+\d?|[A-Z_][A-Z_\d]*|\{\w+\}|\(.*\))"?|["']?(?:@[\w./~-]+\.\w+|file:\/\/.*|-|)["']?|\d+:\d+)$/;

let usesByProgram: Map<string, SecretUse[]> | undefined;

function usesOf(program: string): SecretUse[] {
  if (!usesByProgram) {
    usesByProgram = new Map();
    for (const use of SECRET_USES) {
      for (const name of use.programs.split(" ")) usesByProgram.set(name, [...(usesByProgram.get(name) ?? []), use]);
    }
  }
  return usesByProgram.get(program) ?? [];
}

/** `/etc/passwd` is a file, and `/usr/bin/passwd` a program. */
function programOf({ text }: Word): string {
  return text.replace(/^(?:\.\/|.*\/s?bin\/)|\.exe$/g, "");
}

const isFlag = ({ raw }: Word): boolean => raw.startsWith("-");

function isOneOf(names: string, { text }: Word): boolean {
  const cluster = /^-[A-Za-z]{2,5}$/.test(text) ? text : "";
  return names.split(" ").some((name) => name === text || (/^-.$/.test(name) && cluster.includes(name.charAt(1))));
}

function tail(word: Word, from: number): Word {
  return { ...word, start: word.start + from, raw: word.raw.slice(from) };
}

/** What follows the first such sign, inside the quotes if they are around the whole word. */
function afterSign(word: Word, sign: string, from = 0): Word[] {
  const at = word.raw.indexOf(sign, from);
  if (at < 0) return [];
  const rest = tail(word, at + 1);
  const quoted = /["']/.test(word.raw.slice(0, at)) && /["']$/.test(rest.raw);
  return [quoted ? { ...rest, end: rest.end - 1, raw: rest.raw.slice(0, -1) } : rest];
}

function flagValues(words: Word[], flags: string, joinedOnly = false): Word[] {
  const names = flags.split(" ");
  return words.flatMap((word, index) => {
    const next = words[index + 1];
    if (names.includes(word.raw)) return next && !isFlag(next) && !joinedOnly ? [next] : [];
    const flag = names.find((name) => word.raw.startsWith(/^-.$/.test(name) ? name : `${name}=`));
    const endsCluster = /^-[A-Za-z]{2,4}$/.test(word.raw) && names.includes(`-${word.raw.at(-1)}`);
    if (!flag && endsCluster && next && !isFlag(next) && !joinedOnly) return [next];
    if (!flag || /^-pass(?:word|in|out)?$/i.test(word.raw)) return [];
    return [tail(word, flag.length + Number(word.raw[flag.length] === "="))];
  });
}

/** The flags that are a wrapper's own, with their values: `sudo -u app -S`, and not those of the program it runs. */
function leading(words: Word[]): Word[] {
  const end = words.findIndex((word, index) => !isFlag(word) && !/^-[pugfdP]$/.test(words[index - 1]?.raw ?? ""));
  return end < 0 ? words : words.slice(0, end);
}

/** In `docker exec mongo mkdir -p /data`, "mongo" only names a container, and the flag is mkdir's. */
function beforeOtherProgram(words: Word[]): Word[] {
  return /^(?:cp|mkdir|ls|ps|tar|ssh|scp|rsync|psql)$/.test(words[1]?.raw ?? "") ? [] : words;
}

interface Found {
  secrets: Word[];
  readsSecret: boolean;
}

const NOTHING: Found = { secrets: [], readsSecret: false };

/** `words` begin with the program. */
function byUse(use: SecretUse, words: Word[]): Found {
  const own = use.style === "leading" ? leading(words.slice(1)) : beforeOtherProgram(words);
  const { when, flags, after, last } = use;
  const from = when === undefined ? 0 : own.findIndex((word) => isOneOf(when, word));
  if (from < 0) return NOTHING;
  const values = flags ? flagValues(own, flags, use.style === "joined") : [];
  const bare = own.slice(from + 1).filter((word) => !isFlag(word) && !/^\/(?:add|domain)$/i.test(word.raw));
  return {
    secrets: [
      ...(after ? values.flatMap((value) => afterSign(value, after)) : values),
      ...(last && bare.length >= last ? bare.slice(-1) : []),
    ],
    readsSecret: use.input ?? false,
  };
}

function byProgram(words: Word[]): Found[] {
  const seen = new Set<SecretUse>();
  // In `grep -c login`, the name of a program is only text.
  if (words.slice(0, 2).some(({ raw }) => /^(?:grep|rg)$/.test(raw))) return [];
  return words.flatMap((word, index) =>
    usesOf(programOf(word)).flatMap((use) => {
      if (seen.has(use)) return [];
      seen.add(use);
      return [byUse(use, words.slice(index))];
    }),
  );
}

/** `aws configure set aws_secret_access_key X`: a setting whose name says that it is secret, and then its value. */
function bySetting(words: Word[]): Found {
  const from = words.findIndex(({ text }) => SETS.test(text));
  const rest = from < 0 ? [] : words.slice(from + 1).filter((word) => !isFlag(word));
  if (rest[0]?.text.startsWith("http-basic.")) return { secrets: rest.slice(2, 3), readsSecret: false };
  const at = rest.findIndex(({ text }) => SECRET_SETTING.test(text) && !/[\s=]|bypass$|oauth$/i.test(text));
  const value = at < 0 ? undefined : rest[at + 1];
  if (!value || rest.slice(0, at + 2).some(({ raw }) => PROSE.test(raw))) return NOTHING;
  // "Set API_KEY yourself" is advice, where `config set api_key hunter` is a command.
  const isAdvice =
    /^(?:[Ss]et|[Cc]onfigure)$/.test(words[from]?.raw ?? "") && at === 0 && /^[a-z]+\W?$/.test(value.raw);
  return isAdvice ? NOTHING : { secrets: [value], readsSecret: false };
}

/** `gh secret set`, `vault kv put`, `kubectl create secret` and their like: every value given is a secret. */
function byStore(words: Word[]): Found {
  const verb = words.findIndex(({ text }) => STORES.test(text));
  const near = words.slice(Math.max(verb - 2, 0), verb + 2);
  const named = near.some(({ text }) => STORE.test(text)) || words.some(({ raw }) => raw === "--secret");
  if (verb < 0 || !named || words[verb - 1]?.text === "git" || near.some(({ raw }) => PROSE.test(raw))) return NOTHING;
  const rest = words.slice(verb + 1);
  const pairs = rest.flatMap((word) => {
    if (word.raw.startsWith("--from-literal=")) return afterSign(word, "=", "--from-literal=".length);
    return isFlag(word) ? [] : afterSign(word, "=");
  });
  const bare = rest.filter((word, index) => {
    const before = rest[index - 1];
    return !isFlag(word) && (!before || !isFlag(before) || before.raw === "--secret");
  });
  const isNameAndValue = /(?:set|put)$/.test(words[verb]?.text ?? "") && bare.length === 2 && pairs.length === 0;
  return {
    secrets: [...flagValues(rest, VALUE_FLAGS), ...pairs, ...(isNameAndValue ? bare.slice(1) : [])],
    readsSecret: true,
  };
}

function inCommand({ words }: Command): Found {
  const found = [...byProgram(words), bySetting(words), byStore(words)];
  return {
    secrets: found.flatMap(({ secrets }) => secrets),
    readsSecret: found.some(({ readsSecret }) => readsSecret) || words.some(({ raw }) => READS_SECRET.test(raw)),
  };
}

/** What a command writes that can be read from the command line. */
function printedBy({ words, input }: Command): Word[] {
  const printer = words.findIndex((word) => /^(?:echo|printf|yes|Write-Output)$/.test(programOf(word)));
  const printed = printer < 0 ? [] : words.slice(printer + 1);
  return [...input, ...printed.filter(({ raw }) => !/^(?:-[neE]+|["']?(?:%s|\\n|:)+["']?)$/.test(raw))];
}

/** `ssh db "sudo -S reboot"` hands its input on to the command in quotes. */
function quotesReader({ words }: Command): boolean {
  if (!words.some(({ raw }) => /^(?:ssh|-l?c)$/.test(raw))) return false;
  const quoted = words.filter(({ text }) => text.includes(" ")).flatMap(({ text }) => pipelinesIn(text).flat());
  return quoted.some((command) => inCommand(command).readsSecret);
}

function inPipeline(pipeline: Pipeline): Word[] {
  const found = pipeline.map(inCommand);
  const reader = pipeline.findLastIndex((command, index) => found[index]?.readsSecret || quotesReader(command));
  const fed = pipeline
    .slice(0, reader + 1)
    .flatMap((command, index) => (index < reader ? printedBy(command) : command.input));
  return [...found.flatMap(({ secrets }) => secrets), ...fed].filter(({ raw }) => !NO_SECRET.test(raw));
}

/** A quoted argument or a here-document may hold commands of its own. */
function inQuotes({ raw, start }: Word, depth: number): Span[] {
  if (depth >= DEEPEST_QUOTE || !/\s/.test(raw)) return [];
  const opening = /^[^\s"'(]*["'(]/.exec(raw)?.[0].length ?? 0;
  const inner = raw.slice(opening, opening ? raw.search(/["')][^\s"')]*$|$/) : undefined);
  const shift = start + opening;
  return secretsInCommands(inner, depth + 1).map((span) => ({ start: span.start + shift, end: span.end + shift }));
}

/** The places in a text where a command is given a secret. They are in no order, and may overlap. */
export function secretsInCommands(text: string, depth = 0): Span[] {
  return pipelinesIn(text).flatMap((pipeline) => [
    ...inPipeline(pipeline),
    ...pipeline.flatMap(({ words, input }) => [...words, ...input]).flatMap((word) => inQuotes(word, depth)),
  ]);
}
