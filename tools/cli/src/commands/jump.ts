import { join } from "node:path";
import { isOutcome, messageOf, RANK_SETTLED, type Session } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import type { Command } from "commander";
import { requireConnection, type Target } from "#client";
import { readJson, writeJson } from "#files";
import { isInFront } from "#reporter";
import { EMPTY_BOARD } from "../board-text.ts";
import { findSession, KEY_HELP, readBoard } from "../find-session.ts";
import { type Arrival, goTo, ownMachine } from "../go-to.ts";

/** Jumps that follow each other within this time go round the sessions. A later one begins with the most urgent. */
const ROUND_MS = 30_000;

/** So many sessions are named that were more urgent, but could not be shown. */
const MOST_PASSED = 3;

/** The episodes that the present round has shown, in that order. */
interface Round {
  at: number;
  episodes: number[];
}

const hasNews = ({ status, rank }: Session): boolean => isOutcome(status) && rank < RANK_SETTLED;

/** Those that the round has not shown come first, by urgency. Then it begins again. */
async function inTurn(sessions: Session[], { episodes }: Round): Promise<Session[]> {
  const turnOf = ({ episode }: Session): number => episodes.indexOf(episode);
  const [first, ...rest] = sessions.toSorted((a, b) => turnOf(a) - turnOf(b));
  if (!first) return [];
  return rest.length > 0 && (await isInFront(homeFolder(), first)) ? [...rest, first] : [first, ...rest];
}

function saveRound(file: string, round: Round): void {
  try {
    writeJson(file, round);
  } catch (error) {
    console.error(`agentbeacon: the next jump may come here again, as ${file} cannot be written: ${messageOf(error)}`);
  }
}

async function goToNext(connection: Target): Promise<Arrival> {
  const [board, machine] = await Promise.all([readBoard(connection), ownMachine(connection)]);
  const [mostUrgent] = board;
  if (!mostUrgent) return { shown: false, lines: [EMPTY_BOARD] };
  const file = join(homeFolder(), "jumps.json");
  const saved = readJson<Round>(file);
  const round = saved && Math.abs(Date.now() - saved.at) < ROUND_MS ? saved : { at: 0, episodes: [] };

  const own = board.filter((session) => session.machine === machine && !session.ended);
  const candidates = board.some(hasNews) ? own.filter(hasNews) : own;
  const passed: Arrival[] = [];
  for (const session of await inTurn(candidates, round)) {
    const arrival = await goTo(session, machine);
    if (arrival.shown) {
      const others = round.episodes.filter((episode) => episode !== session.episode).slice(-board.length);
      saveRound(file, { at: Date.now(), episodes: [...others, session.episode] });
      const notes = passed.slice(0, MOST_PASSED).flatMap(({ lines }) => lines.slice(0, 1));
      return { shown: true, lines: [...arrival.lines, ...notes] };
    }
    passed.push(arrival);
  }
  return passed[0] ?? goTo(mostUrgent, machine);
}

async function goToNamed(connection: Target, given: string): Promise<Arrival> {
  const [{ session }, machine] = await Promise.all([findSession(connection, given), ownMachine(connection)]);
  return goTo(session, machine);
}

async function run(key: string | undefined): Promise<void> {
  const connection = requireConnection();
  const { shown, lines } = await (key === undefined ? goToNext(connection) : goToNamed(connection, key));
  console.log(lines.join("\n"));
  if (!shown) process.exitCode = 1;
}

export default function jump(command: Command): void {
  command.argument("[key]", `the session: ${KEY_HELP} (default: the most urgent, and then the next)`).action(run);
}
