import { oneLine, plainText, type Session, type WhoAmI } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import { callGateway, type Target } from "#client";
import { jumpTo } from "#reporter";
import { nameOf, placeLines } from "./session-text.ts";

export interface Arrival {
  shown: boolean;
  /** Where the session now shows, or why it does not and how else to reach it. */
  lines: string[];
}

/** The name under which this machine's sessions are on the board. */
export async function ownMachine(target: Target): Promise<string> {
  return (await callGateway<WhoAmI>(target, "/api/v1/whoami")).name;
}

/** Brings a session to the front if it is on this `machine` and lives. */
export async function goTo(session: Session, machine: string): Promise<Arrival> {
  const name = `"${nameOf(session)}"`;
  const missed = (why: string): Arrival => ({ shown: false, lines: [why, ...placeLines(session)] });
  if (session.ended) return missed(`${name} has ended.`);
  if (session.machine !== machine) return missed(`${name} is on ${oneLine(session.machine)}.`);
  const jump = await jumpTo(homeFolder(), session);
  if (!jump.shown) return missed(`${name} cannot be shown: ${plainText(jump.why)}`);
  return { shown: true, lines: [[`${name} is in ${jump.where}.`, jump.rest].filter(Boolean).join(" ")] };
}
