import { readdirSync, readFileSync } from "node:fs";

const FOLDER = new URL("../../src/agents/", import.meta.url);

/** By a name such as `codex/question`. */
export function recording(name) {
  const [head, ...lines] = readFileSync(new URL(`${name.replace("/", "/recordings/")}.jsonl`, FOLDER), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { name, ...head, lines };
}

export const RECORDINGS = readdirSync(FOLDER, { recursive: true })
  .filter((path) => path.endsWith(".jsonl"))
  .sort()
  .map((path) => recording(path.replace(/recordings\/|\.jsonl$/g, "")));
