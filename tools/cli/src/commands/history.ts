import { pipeline } from "node:stream/promises";
import {
  EVENT_TYPES,
  type HistoryEvent,
  type HistoryPage,
  historyEventSchema,
  LIMITS,
  oneLine,
  parseDuration,
  UserError,
} from "@agentbeacon/contract";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { eventText } from "@agentbeacon/contract/wording";
import { type Command, Option } from "commander";
import { stringify } from "csv-stringify/sync";
import { callGateway, requireConnection } from "#client";
import { fit } from "../board-text.ts";
import { columns } from "../columns.ts";

const TEXT_EVENTS = 100;
const PLACE_WIDTH = 24;

type Filter = "key" | "machine" | "agent" | "project" | "type" | "action" | "status";
type Options = Partial<Record<Filter | "since" | "until" | "search" | "limit", string>> & { json?: true; csv?: true };
type Pages = AsyncGenerator<HistoryEvent[]>;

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

/** Newest first. */
async function* pagesOf(query: Record<string, string | undefined>, limit: number): Pages {
  const connection = requireConnection();
  const params = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  for (let left = limit; left > 0; ) {
    params.set("limit", String(Math.min(left, LIMITS.historyPage)));
    const { events, next } = await callGateway<HistoryPage>(connection, `/api/v1/events?${params}`);
    if (events.length > 0) yield events;
    if (next === null) return;
    params.set("before", String(next));
    left -= events.length;
  }
}

async function* asJson(pages: Pages): AsyncGenerator<string> {
  let before = '{"events":[\n';
  for await (const events of pages) {
    yield before + events.map((event) => JSON.stringify(event)).join(",\n");
    before = ",\n";
  }
  yield before === ",\n" ? "\n]}\n" : '{"events":[]}\n';
}

/** The byte order mark tells Excel that this is UTF-8. A cell that would be a formula gets an apostrophe in front. */
async function* asCsv(pages: Pages): AsyncGenerator<string> {
  const format = { columns: Object.keys(historyEventSchema.shape), escape_formulas: true, quoted_string: true };
  let head = stringify([], { ...format, header: true, bom: true });
  for await (const events of pages) {
    yield head + stringify(events, format);
    head = "";
  }
  yield head;
}

/** Oldest first, so that the newest stands above the prompt. */
async function* asText(pages: Pages, limit: number): AsyncGenerator<string> {
  const events: HistoryEvent[] = [];
  for await (const page of pages) events.push(...page);
  if (events.length > limit) console.error(`These are the latest ${limit}. For more, use --limit, --json or --csv.`);
  if (events.length === 0) yield "Nothing in history matches.\n";
  const shown = events.slice(0, limit).reverse();
  const heads = columns(
    shown.map((event) => [
      // Sweden writes local time as ISO does.
      new Date(event.at).toLocaleString("sv"),
      fit(oneLine(event.project ?? ""), PLACE_WIDTH),
      fit(oneLine(`${event.agent} on ${event.machine}`), PLACE_WIDTH),
      eventText(event),
    ]),
  );
  // Measuring long texts is slow, so they stay out of the columns, and are measured only for a terminal.
  for (const [index, { message, reason, task, detail }] of shown.entries()) {
    const text = oneLine([message ? withoutMarkdown(message, reason) : task, detail].filter(Boolean).join(" · "));
    const line = text ? `${heads[index]}: ${text}` : `${heads[index]}`;
    yield `${process.stdout.columns ? fit(line, process.stdout.columns) : line}\n`;
  }
}

async function run({ since, until, search, limit: given, json, csv, ...filters }: Options): Promise<void> {
  if (given !== undefined && !/^[1-9]\d*$/.test(given))
    throw new UserError(`--limit: "${given}" is not a number above 0.`);
  const query = { ...filters, q: search, since: parseTime("--since", since), until: parseTime("--until", until) };
  const limit = Number(given ?? (json || csv ? Number.POSITIVE_INFINITY : TEXT_EVENTS));
  const output =
    json || csv ? (json ? asJson : asCsv)(pagesOf(query, limit)) : asText(pagesOf(query, limit + 1), limit);
  await pipeline(output, process.stdout, { end: false }).catch((error: unknown) => {
    // main.ts speaks for standard output.
    if ((error as NodeJS.ErrnoException).syscall !== "write") throw error;
  });
}

export default function history(command: Command): void {
  command
    .option("--since <when>", "a duration ago such as 12h or 7d, a date, or a time")
    .option("--until <when>", "only what came before this")
    .option("--search <text>", "in the project, task, message and detail")
    .option("--project <name>", "only this project")
    .option("--machine <name>", "only this machine")
    .option("--agent <name>", "only this agent")
    .option("--key <key>", "only this session, such as MB16:codex:s1")
    .option("--status <status>", "only events in this status")
    .addOption(new Option("--type <type>", "only events of this type").choices(EVENT_TYPES))
    .option("--action <action>", "such as given_up, dropped or expired")
    .option("--limit <count>", `the latest so many events; ${TEXT_EVENTS} as text, and all as JSON or CSV`)
    .addOption(new Option("--json", "print JSON, newest first").conflicts("csv"))
    .option("--csv", "print CSV that is safe to open in a spreadsheet, newest first")
    .action(run);
}
