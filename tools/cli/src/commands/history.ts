import { pipeline } from "node:stream/promises";
import {
  EVENT_TYPES,
  type HistoryEvent,
  historyEventSchema,
  oneLine,
  parseDuration,
  UserError,
} from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { eventText } from "@agentbeacon/contract/wording";
import { type Command, Option } from "commander";
import { stringify } from "csv-stringify/sync";
import { fit } from "../board-text.ts";
import { columns } from "../columns.ts";
import { KEY_HELP } from "../find-session.ts";
import { findKeyInHistory } from "../history/find-key.ts";
import { type Pages, pagesOf, type Query } from "../history/pages.ts";
import { summariesOf } from "../history/summary.ts";
import { summaryLines } from "../history/summary-text.ts";

const TEXT_EVENTS = 100;
const NAME_WIDTH = 24;
const ALL_NAMES_WIDTH = 140;
/** When no terminal says how wide it is. */
const SUMMARY_WIDTH = 80;
const NOTHING = "Nothing in history matches.\n";

/** The byte order mark tells Excel that this is UTF-8. A cell that would be a formula gets an apostrophe in front. */
const CSV_CELLS = { escape_formulas: true, quoted_string: true };
const CSV_HEAD = { ...CSV_CELLS, header: true, bom: true };
const SUMMARY_COLUMNS = "key machine agent project title outcome reason message at ms cost".split(" ");

type Filter = "key" | "machine" | "agent" | "project" | "type" | "action" | "status";
type Options = Partial<Record<Filter | "since" | "until" | "search" | "limit", string>> &
  Partial<Record<"json" | "csv" | "summary", true>>;

/** A date, or a time with no zone, is local. */
function parseTime(option: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const ago = parseDuration(given);
  if (ago !== null) return new Date(Math.max(0, Date.now() - ago)).toISOString();
  const [, day = "", time = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d\S*))?$/i.exec(given.trim()) ?? [];
  const date = new Date(`${day}T${time}`);
  // Date takes the 30th of February for a day in March.
  if (day && !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day)) return date.toISOString();
  throw new UserError(
    `${option}: "${given}" is neither a duration such as 12h or 7d, nor a date such as 2030-01-15 or "2030-01-15 08:00".`,
  );
}

async function* asJson(pages: Pages): AsyncGenerator<string> {
  let before = '{"events":[\n';
  for await (const events of pages) {
    yield before + events.map((event) => JSON.stringify(event)).join(",\n");
    before = ",\n";
  }
  yield before === ",\n" ? "\n]}\n" : '{"events":[]}\n';
}

async function* asCsv(pages: Pages): AsyncGenerator<string> {
  const format = { ...CSV_CELLS, columns: Object.keys(historyEventSchema.shape) };
  let head = stringify([], { ...format, ...CSV_HEAD });
  for await (const events of pages) {
    yield head + stringify(events, format);
    head = "";
  }
  yield head;
}

function sayLatest(limit: number): void {
  console.error(`These are the latest ${limit}. For more, use --limit, --json or --csv.`);
}

/** A narrow terminal has room for only one name beside what happened. */
function namesOf({ title, project, agent, machine }: HistoryEvent): string[] {
  const where = `${agent} on ${machine}`;
  return process.stdout.columns < ALL_NAMES_WIDTH ? [title ?? project ?? where] : [title ?? "", project ?? "", where];
}

/** Oldest first, so that the newest stands above the prompt. */
async function* asText(pages: Pages, limit: number): AsyncGenerator<string> {
  const events: HistoryEvent[] = [];
  for await (const page of pages) events.push(...page);
  if (events.length > limit) sayLatest(limit);
  if (events.length === 0) yield NOTHING;
  // They come in the order of arrival, which a machine's backlog upsets.
  const shown = events
    .slice(0, limit)
    .reverse()
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const heads = columns(
    shown.map((event) => [
      // Sweden writes local time as ISO does.
      new Date(event.at).toLocaleString("sv"),
      ...namesOf(event).map((text) => fit(oneLine(text), NAME_WIDTH)),
      eventText(event),
    ]),
  );
  // Measuring long texts is slow, so they stay out of the columns, and are measured only for a terminal.
  for (const [index, { message, reason, title, task, detail }] of shown.entries()) {
    const said = message ? withoutMarkdown(message, reason) : task !== title && task;
    const text = oneLine([said, detail].filter(Boolean).join(" · "));
    const line = text ? `${heads[index]}: ${text}` : `${heads[index]}`;
    yield `${process.stdout.columns ? fit(line, process.stdout.columns) : line}\n`;
  }
}

async function* asSummary(query: Query, limit: number, { json, csv }: Options): AsyncGenerator<string> {
  const found = await summariesOf(query, limit + 1);
  const sessions = found.slice(0, limit);
  if (json) yield `${JSON.stringify({ sessions })}\n`;
  else if (csv) yield stringify(sessions, { ...CSV_HEAD, columns: SUMMARY_COLUMNS });
  else {
    if (found.length > limit) sayLatest(limit);
    const width = process.stdout.columns || Number(process.env.COLUMNS) || SUMMARY_WIDTH;
    yield sessions.length > 0 ? `${summaryLines(sessions, width).join("\n")}\n` : NOTHING;
  }
}

function outputOf(query: Query, limit: number, options: Options): AsyncGenerator<string> {
  if (options.summary) return asSummary(query, limit, options);
  if (options.json) return asJson(pagesOf(query, limit));
  return options.csv ? asCsv(pagesOf(query, limit)) : asText(pagesOf(query, limit + 1), limit);
}

async function run(options: Options): Promise<void> {
  const { since, until, search, limit: given, json, csv, summary: _summary, key, ...filters } = options;
  if (given !== undefined && !/^[1-9]\d*$/.test(given))
    throw new UserError(`--limit: "${given}" is not a number above 0.`);
  const range = { since: parseTime("--since", since), until: parseTime("--until", until) };
  const query = { ...filters, ...range, q: search, key: key?.trim() && (await findKeyInHistory(key.trim(), filters)) };
  const output = outputOf(query, Number(given ?? (json || csv ? Number.POSITIVE_INFINITY : TEXT_EVENTS)), options);
  await pipeline(output, process.stdout, { end: false }).catch((error: unknown) => {
    // main.ts speaks for standard output.
    if ((error as NodeJS.ErrnoException).syscall !== "write") throw error;
  });
}

export default function history(command: Command): void {
  command
    .option("--summary", "one line a session: its outcome, how long it took, its cost, and why")
    .option("--since <when>", "a duration ago such as 12h or 7d, a date, or a time")
    .option("--until <when>", "only what came before this")
    .option("--search <words>", "in the title, project, task, message and detail")
    .option("--project <name>", "only this project")
    .option("--machine <name>", "only this machine")
    .option("--agent <name>", "only this agent")
    .option("--key <key>", `only this session: ${KEY_HELP}`)
    .option("--status <status>", "only events in this status, or with --summary sessions with this outcome")
    .addOption(new Option("--type <type>", "only events of this type").choices(EVENT_TYPES))
    .option("--action <action>", "such as given_up, dropped or expired")
    .option("--limit <count>", `the latest so many events or sessions; ${TEXT_EVENTS} as text, and all as JSON or CSV`)
    .addOption(new Option("--json", "print JSON, newest first").conflicts("csv"))
    .option("--csv", "print CSV that is safe to open in a spreadsheet, newest first")
    .action(run);
}
