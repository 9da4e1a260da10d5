import { cutText, LIMITS, type Observation, plainText } from "@agentbeacon/contract";
import { readClosing } from "#rules";
import { usageLimitIn } from "../agents/usage-limit.ts";
import { digest } from "../digest.ts";
import { MASK, mask } from "./mask.ts";

/** Far more than is ever kept, so that a secret is whole when it is masked. */
const READ_CHARS = 16_000;
const REQUEST_CHARS = 400;
const ELISION = "\n…\n";

/** Cuts at a space where one is near: that is between characters too, and spares the hook loading a segmenter. */
function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const space = text.lastIndexOf(" ", limit - 1);
  return space > limit - 40 ? `${text.slice(0, space)}…` : cutText(text, limit);
}

export function shorten(text: string, limit: number): string {
  return cut(mask(plainText(text.slice(0, READ_CHARS))), limit);
}

const COMMAND_CHARS = 4000;

/** A command as it may be kept on disk: secrets are masked, and so is the rest of a command that is too long. */
export function maskedCommand(command: string): string {
  const masked = mask(command.slice(0, READ_CHARS));
  return command.length > READ_CHARS || masked.length > COMMAND_CHARS ? masked.slice(0, COMMAND_CHARS) + MASK : masked;
}

/** A message's start and, when it asks the person something, that request: it is what they must answer. */
export function shortenMessage(text: string): string {
  const start = shorten(text, Number.POSITIVE_INFINITY);
  if (start.length <= LIMITS.messageChars) return start;
  const end = mask(plainText(text.slice(-READ_CHARS)));
  // An offer is kept too, so that the shortened message still reads as the whole one does.
  const request = readClosing(end).request ?? /[^\n.!。！]{1,300}[?？؟]\W{0,12}$/.exec(end.slice(-REQUEST_CHARS))?.[0];
  if (!request) return cut(start, LIMITS.messageChars);
  const kept = cut(request.trim(), REQUEST_CHARS);
  return cut(start, LIMITS.messageChars - kept.length - ELISION.length).replace(/…$/, "") + ELISION + kept;
}

/** Adds what can only be read from whole texts, before they are cut or withheld. */
function withMeaning(observation: Observation): Observation {
  const closingOf = (message: string | undefined): string | undefined => message && readClosing(message).verdict;
  if (observation.kind === "turn_ended") {
    const closing = observation.closing ?? closingOf(observation.message);
    // A gateway of the first release knows no `closing`, and takes an `ending` of "?" for a question.
    const asks = closing === "unsure" ? !observation.attended : closing !== "done";
    return { ...observation, closing, ending: closing ? (asks ? "?" : ".") : observation.ending };
  }
  if (observation.kind === "turn_failed") {
    return { ...observation, limit: usageLimitIn(observation.message, observation.at, observation.limit) };
  }
  if (observation.kind !== "run_ended" || !observation.result) return observation;
  const { result, at } = observation;
  const meaning =
    result.outcome === "failed"
      ? { limit: usageLimitIn(result.message, at, result.limit) }
      : { closing: result.closing ?? closingOf(result.message) };
  return { ...observation, result: { ...result, ...meaning } };
}

/** Every field of an observation that holds free text, at any depth, with its limit. */
const TEXT_FIELDS: Readonly<Record<string, number>> = {
  message: LIMITS.messageChars,
  task: LIMITS.taskChars,
  next: LIMITS.taskChars,
  refused: LIMITS.taskChars,
  description: LIMITS.labelChars,
  givenTitle: LIMITS.labelChars,
  ownTitle: LIMITS.labelChars,
  folder: LIMITS.pathChars,
  resume: LIMITS.pathChars,
  project: LIMITS.labelChars,
  branch: LIMITS.labelChars,
};

/**
 * Placeholders for when text is withheld. These fields cannot be left out, because their presence changes the outcome.
 */
const STAND_INS: Readonly<Record<string, string>> = { next: "The next step", refused: "a tool" };

/** The gateway refuses an observation with an id that is too long, and a proxy may refuse a batch that is too large. */
const ID_FIELDS: ReadonlySet<string> = new Set(["sessionId", "actor", "call", "id"]);
const MOST_BACKGROUND_TASKS = 100;

function fittingId(id: string): string {
  return id.length <= LIMITS.idChars ? id : `${id.slice(0, 64)}~${digest(id)}${digest(id.slice(-4096))}`;
}

/** The observation as it may leave the machine: masked and cut or, without `sendText`, with no text at all. */
export function outgoing(observation: Observation, sendText: boolean): Observation {
  const json = JSON.stringify(withMeaning(observation), (field, value: unknown) => {
    if (typeof value === "string" && ID_FIELDS.has(field)) return fittingId(value);
    if (field === "background" && Array.isArray(value)) {
      // Those that the turn must wait for go first.
      return value.length > MOST_BACKGROUND_TASKS
        ? value.toSorted((a, b) => Number(!!a.endless) - Number(!!b.endless)).slice(0, MOST_BACKGROUND_TASKS)
        : value;
    }
    const limit = TEXT_FIELDS[field];
    if (limit === undefined || typeof value !== "string") return value;
    if (!sendText) return STAND_INS[field];
    // A command that is masked or cut would do something else.
    if (field === "resume") return shorten(value, limit) === value ? value : undefined;
    return (field === "message" ? shortenMessage(value) : shorten(value, limit)) || undefined;
  });
  return JSON.parse(json);
}
