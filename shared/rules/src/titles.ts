import { cutText, LIMITS } from "@agentbeacon/contract";
import type { Facts, Title } from "./facts.ts";

/** Where a title can come from, the weakest first. */
const SOURCES: readonly Title["from"][] = ["prompt", "agent", "person", "run"];

/** Words that greet, agree or urge on. A prompt of only these says nothing of the work. */
const FILLERS = new Set(
  (
    "hi hello hey there good morning afternoon evening claude codex gemini yes no ok okay sure thanks thank you please " +
    "go on ahead do it continue proceed resume again try retry keep going test help hola buenas buenos días sí si vale " +
    "gracias sigue continúa continua adelante por favor hallo weiter danke bonjour salut oui merci olá oi ciao привет " +
    "你好 继续 好的 こんにちは 続けて はい 안녕 계속"
  ).split(" "),
);

function saysSomething(prompt: string): boolean {
  if (/^\/[\w:-]+$/.test(prompt)) return false;
  const words = prompt.toLowerCase().match(/[\p{L}\p{M}]{2,}/gu) ?? [];
  return words.some((word) => !FILLERS.has(word));
}

/** Takes a title unless the session has a better one. Of the prompts, only the first that says something counts. */
export function offerTitle(facts: Facts, from: Title["from"], text: string | undefined): void {
  if (!text || (from === "prompt" && (facts.title || !saysSomething(text)))) return;
  // Some agents name a session after its first prompt, whatever that says.
  if (from === "agent" && text === facts.task && !saysSomething(text)) return;
  if (facts.title && SOURCES.indexOf(facts.title.from) > SOURCES.indexOf(from)) return;
  facts.title = { from, text };
}

/** A session with no title of its own, such as a script's, goes by its task. */
export function titleOf({ title, task }: Facts): string | null {
  const text = title?.text ?? task;
  return text && cutText(text, LIMITS.labelChars);
}
