import { UserError } from "@agentbeacon/contract";

/** The `--header` options. A message never quotes one, since its value is a secret. */
export function parseHeaders(lines: string[]): Record<string, string> {
  const pairs = lines.map((line, index): [string, string] => {
    const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*([\x20-\x7e]+)$/.exec(line.trim()) ?? [];
    if (!name || !value) {
      throw new UserError(`--header number ${index + 1} must look like 'Name: value', in plain ASCII on one line.`);
    }
    if (name.toLowerCase() === "authorization") {
      throw new UserError("--header cannot set Authorization, which carries the token. Use another header.");
    }
    return [name, value];
  });
  return Object.fromEntries(pairs);
}
