import { DURATION_FORMS, formatDuration, LIMITS, parseDuration, UserError } from "@agentbeacon/contract";
import { type Environment, readSwitch, readTextFile } from "@agentbeacon/contract/home";

/** A setting's name as the person writes it. */
export const fullName = (name: string): string => `AGENTBEACON_${name}`;

export const wrongSetting = (name: string, problem: string): UserError =>
  new UserError(`${fullName(name)}: ${problem}`);

/**
 * Reads and checks settings by their names without `AGENTBEACON_`. It remembers which names were asked for, so that a
 * misspelt one can be pointed out. An error never quotes a text or a URL, which may be a secret.
 */
export class SettingsReader {
  /** The values that the log must remove. */
  readonly secrets: string[] = [];
  readonly #env: Environment;
  readonly #asked = new Set<string>();
  readonly #reservedPrefixes: string[] = [];

  constructor(env: Environment) {
    this.#env = env;
  }

  text(name: string): string | undefined {
    this.#asked.add(name);
    return this.#env[fullName(name)];
  }

  /** `form` completes the error `"text" is not …`, for a text of which `parse` makes nothing. */
  parsed<T>(name: string, fallback: string, parse: (text: string) => T | null | undefined, form: string): T {
    const text = this.text(name) ?? fallback;
    const value = parse(text);
    if (value === null || value === undefined) throw wrongSetting(name, `"${text}" is not ${form}.`);
    return value;
  }

  switch(name: string, fallback: boolean): boolean {
    this.#asked.add(name);
    return readSwitch(this.#env, name, fallback);
  }

  list(name: string): string[] {
    return (this.text(name) ?? "")
      .split(/[,;\n]/)
      .map((item) => item.trim())
      .filter(Boolean);
  }

  port(name: string, fallback: number): number {
    const parse = (text: string): number | null => (/^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : null);
    return this.parsed(name, String(fallback), parse, "a port. Use a number up to 65535");
  }

  duration(name: string, fallback: number, least = 0, most: number = LIMITS.longestWaitMs): number {
    const text = this.text(name);
    const ms = text === undefined ? fallback : this.parsed(name, text, parseDuration, DURATION_FORMS);
    if (ms < least || ms > most)
      throw wrongSetting(name, `${text} is not between ${formatDuration(least)} and ${formatDuration(most)}.`);
    return ms;
  }

  /** The first choice is the default. */
  choice<const T extends string>(
    name: string,
    choices: readonly [T, ...T[]],
    form = `one of ${choices.join(", ")}`,
  ): T {
    return this.parsed(name, choices[0], (text) => choices.find((choice) => choice === text.toLowerCase()), form);
  }

  url(name: string): URL | null {
    const text = this.text(name);
    if (text === undefined) return null;
    const url = URL.parse(text);
    if (!url || !/^https?:$/.test(url.protocol))
      throw wrongSetting(name, "it is not a URL that starts with http:// or https://.");
    return url;
  }

  /** A URL that the gateway calls, and whose path or password is a secret. */
  secretUrl(name: string): URL | null {
    const url = this.url(name);
    if (url && /%(?![\da-f]{2})/i.test(`${url.username}:${url.password}`))
      throw wrongSetting(name, "its user name or password holds a %. Write that as %25.");
    if (url) this.keepOutOfLog(url.password, url.pathname.slice(1));
    return url;
  }

  /** The text file that the setting names, which must exist. */
  file(name: string): { path: string; content: string } | null {
    const path = this.text(name);
    if (!path) return null;
    const content = readTextFile(path);
    if (content === null) throw wrongSetting(name, `there is no file ${path}.`);
    return { path, content };
  }

  keepOutOfLog(...values: (string | null)[]): void {
    this.secrets.push(...values.filter((value) => value !== null));
  }

  /** Counts these names as known, although their values are read later or by another command. */
  allow(...names: string[]): void {
    for (const name of names) this.#asked.add(name);
  }

  /** Counts every name with this prefix as known, for a provider that checks its own when it is created. */
  reserve(prefix: string): void {
    this.#reservedPrefixes.push(prefix);
  }

  /** The names that were asked for or allowed so far, in that order. */
  known(): string[] {
    return [...this.#asked];
  }

  /** The full names with this prefix that are set, but are neither known nor reserved. */
  unknown(prefix = ""): string[] {
    const known = new Set(this.known().map(fullName));
    const isReserved = (name: string): boolean =>
      this.#reservedPrefixes.some((each) => name.startsWith(fullName(each)));
    return Object.keys(this.#env).filter(
      (name) => name.startsWith(fullName(prefix)) && !known.has(name) && !isReserved(name),
    );
  }
}
