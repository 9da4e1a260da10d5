import type { Observation } from "@agentbeacon/contract";
import { differsBeyondHeardAt, type Facts, factsAfter } from "#rules";
import { type CourierHints, type NumberedEntry, sessionOf } from "../spool/entry.ts";
import { openQuestions } from "./open-questions.ts";

export interface WatchedDialog extends Pick<CourierHints, "command" | "toolId"> {
  actor?: string;
  call?: string;
  reason: "permission" | "question";
  at: number;
  /** The number of the entry that opened it. */
  seq: number;
}

interface RecapItem extends Pick<NumberedEntry, "seq" | "observation"> {
  /** The actor whose last open dialog this closed. Empty for the main agent. */
  frees?: string;
}

export type Recap = RecapItem[];

/** What the courier keeps an eye on for one session. */
export interface Watch
  extends Pick<CourierHints, "process" | "supervisor" | "transcript" | "journal" | "env" | "commands" | "named"> {
  agent: string;
  sessionId: string;
  attended?: boolean;
  heardAt: number;
  /** When the open turn began. */
  turnAt?: number;
  dialogs: WatchedDialog[];
  /**
   * The last Stop, until the next turn begins. It `canWait` for other hooks if it is a plain success, and is `withheld`
   * while it does.
   */
  stop?: { at: number; canWait: boolean; withheld?: boolean };
  /** The dialogs that the transcript shows to be open, where it uses ids that the hooks do not. */
  asked?: string[];
  /** The number of its first entry. */
  firstSeq: number;
  /** The observations that brought the session to where it stands, for a gateway that has lost them. */
  recap: Recap;
}

export type Watches = Map<string, Watch>;

/** Besides the observations that began what is still open, a recap holds this many of the latest. */
const RECAP_LATEST = 40;

/** For this many actors, a recap also holds an older end of their dialogs. */
const RECAP_FREED = 20;

/**
 * A cache of each session's facts, by the same rules as the gateway's. It is not saved, since the recap can rebuild it.
 */
const knownFacts = new WeakMap<Watch, Facts>();

function factsOf(watch: Watch): Facts | undefined {
  return (
    knownFacts.get(watch) ??
    watch.recap.reduce<Facts | undefined>((facts, { observation }) => factsAfter(facts, observation), undefined)
  );
}

function turnStart({ turnAt }: Watch, { kind, actor, at, ...rest }: Observation): number | undefined {
  if (kind === "prompt") return at;
  if (["interrupted", "turn_ended", "turn_failed", "ended"].includes(kind)) return undefined;
  const beginsTool = kind === "activity" && !actor && !("finished" in rest && rest.finished);
  return turnAt ?? (beginsTool ? at : undefined);
}

/** The rules say which dialogs are open. The watch adds what it takes to see each one end. */
function openDialogs(
  { dialogs }: Watch,
  facts: Facts,
  { seq, observation, leads }: NumberedEntry,
  isNews: boolean,
): WatchedDialog[] {
  const shown = observation.kind === "blocked" ? observation : undefined;
  return facts.blocks.flatMap((open) => {
    const isIt = ({ actor = "", call }: Pick<WatchedDialog, "actor" | "call">): boolean =>
      actor === open.actor && (call ?? null) === open.call;
    const known = dialogs.find(isIt);
    if (!shown || !isIt(shown) || (known && shown.echo)) return known ?? [];
    const { actor, call, reason, at } = shown;
    return {
      actor,
      call,
      reason,
      at,
      command: leads?.command,
      toolId: leads?.toolId,
      seq: isNews ? seq : (known?.seq ?? seq),
    };
  });
}

function stopAfter({ stop }: Watch, { observation, leads }: NumberedEntry, facts: Facts): Watch["stop"] {
  if (leads?.undecided && stop && facts.turn === "busy") return { ...stop, withheld: true };
  if (observation.kind === "turn_ended" && facts.stoppedAt === observation.at) {
    const isPlain = facts.result?.status === "completed" && facts.waits.length === 0;
    return { at: observation.at, canWait: isPlain && !leads?.confirmed };
  }
  const goesOn =
    !observation.actor &&
    ["prompt", "activity", "blocked", "declared", "interrupted", "turn_failed", "ended"].includes(observation.kind);
  return (stop?.withheld ? goesOn : facts.stoppedAt === undefined || facts.ended) ? undefined : stop;
}

function waitedForCommands(commands: Watch["commands"], { waits }: Facts): Watch["commands"] {
  const open = Object.entries(commands ?? {}).filter(([id]) => waits.some((wait) => wait.id === id));
  return open.length > 0 ? Object.fromEntries(open) : undefined;
}

const isPersonsPrompt = (observation: Observation): boolean =>
  observation.kind === "prompt" && !observation.automatic && !observation.actor;

function freedActor(before: Facts | undefined, { blocks }: Facts): string | undefined {
  return before?.blocks.findLast(({ actor }) => !blocks.some((open) => open.actor === actor))?.actor;
}

/** Stands for all the dropped ends of one actor's dialogs: with no call, it closes whichever a backup still shows. */
function allAnswered({ seq, frees, observation: { at, agent, sessionId, attended } }: RecapItem): RecapItem {
  return { seq, frees, observation: { kind: "unblocked", at, agent, sessionId, attended, actor: frees || undefined } };
}

/**
 * The recap without what later observations made pointless. The oldest go first, so a start is never kept while its end
 * is dropped. What raised an open question stays, for an emptied gateway, and so does the end of each actor's dialogs,
 * for a restored one.
 */
function shortened({ recap, dialogs }: Watch, { tasks, notices, declared, result }: Facts): Recap {
  const prompt = recap.findLast(({ observation }) => isPersonsPrompt(observation));
  const run = recap.findLast(({ observation }) => observation.kind === "run_started");
  const asks = [...notices, declared, result].some((news) => news?.status === "needs_attention");
  const questions = openQuestions(asks && recap.length > RECAP_LATEST ? recap : []);
  const isAfterPrompt = ({ seq }: RecapItem): boolean => seq > (prompt?.seq ?? -1);
  const dropped = recap.filter((item, index) => {
    const { seq, observation } = item;
    const stillRuns = observation.kind === "task_started" && tasks.some(({ id }) => id === observation.background.id);
    const isOpen = stillRuns || questions.has(item) || dialogs.some((dialog) => dialog.seq === seq);
    if (item === prompt || item === run || isOpen) return false;
    // A prompt settles all that the main agent did before it, but nothing of a subagent's.
    const outlastsPrompt = observation.actor !== undefined || observation.kind.startsWith("task_");
    return index < recap.length - RECAP_LATEST || !(outlastsPrompt || isAfterPrompt(item));
  });
  const ends = dropped
    .filter((item) => item.frees || (item.frees === "" && isAfterPrompt(item)))
    .filter((item, _, all) => item === all.findLast(({ frees }) => frees === item.frees))
    .slice(-RECAP_FREED);
  return recap.flatMap((item) => (ends.includes(item) ? allAnswered(item) : dropped.includes(item) ? [] : item));
}

/**
 * Brings the watches up to date with one entry of the spool. `routine` is tool activity that only shows that the
 * session lives. `over` is the session's watch, if nothing of it is left to watch.
 */
export function follow(watches: Watches, entry: NumberedEntry): { routine: boolean; over?: Watch } {
  const { seq, observation, leads = {} } = entry;
  const { kind, agent, sessionId, at } = observation;
  const key = sessionOf(observation);
  const watch = watches.get(key) ?? { agent, sessionId, heardAt: at, dialogs: [], firstSeq: seq, recap: [] };
  const before = factsOf(watch);
  const facts = factsAfter(before, observation);
  const isNews = !before || differsBeyondHeardAt(before, facts);
  knownFacts.set(watch, facts);

  watch.heardAt = at;
  watch.attended = observation.attended ?? watch.attended;
  watch.process = kind === "ended" ? undefined : (leads.process ?? watch.process);
  watch.supervisor = leads.supervisor ?? watch.supervisor;
  // A turn that began with no hook first names its transcript at its end. Otherwise reading goes on where it was.
  const isRead = kind === "turn_ended" && watch.transcript?.path === leads.transcript?.path;
  watch.transcript = isRead ? watch.transcript : (leads.transcript ?? watch.transcript);
  watch.stop = stopAfter(watch, entry, facts);
  watch.commands = waitedForCommands(leads.commands ?? watch.commands, facts);
  watch.journal = leads.journal ?? watch.journal;
  watch.named = leads.named ?? watch.named;
  watch.env = leads.env ?? watch.env;
  // The rules ignore a prompt of the courier's that a hook has overtaken.
  watch.turnAt = kind === "prompt" && facts.turn !== "busy" ? watch.turnAt : turnStart(watch, observation);
  if (kind === "prompt") watch.asked = undefined;
  watch.dialogs = openDialogs(watch, facts, entry, isNews);
  const routine = kind === "activity" && !isNews;
  const item = { seq, observation, frees: freedActor(before, facts) };
  if (!routine) watch.recap = shortened({ ...watch, recap: [...watch.recap, item] }, facts);

  const asks = facts.shown?.status === "needs_attention" && facts.shown.reason !== "interrupted" && !facts.ended;
  const mayGoOn = watch.stop !== undefined && watch.transcript !== undefined;
  const worthWatching = watch.supervisor || watch.process || watch.turnAt !== undefined || asks || mayGoOn;
  if (kind === "run_ended" || (kind === "ended" && !watch.supervisor) || !worthWatching) {
    watches.delete(key);
    return { routine, over: watch };
  }
  watches.set(key, watch);
  return { routine };
}
