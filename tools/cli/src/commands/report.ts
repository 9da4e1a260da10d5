import { parseInput, type Report, type ReportAnswer, reportSchema, STATUSES, UserError } from "@agentbeacon/contract";
import type { Command } from "commander";
import { NOT_REPORTED, sendReport } from "#reporter";

type TextOption =
  "status" | "message" | "agent" | "session" | "sessionId" | "project" | "branch" | "task" | "id" | "at";
type WaitOption = "waitId" | "deadline" | "next" | "onDeadline";
type Options = Partial<Record<TextOption | WaitOption, string>> & {
  resolves?: string[];
  printHandle?: boolean;
  json?: boolean;
};

function reportOf(status: string | undefined, message: string | undefined, options: Options): Report {
  const { waitId: id, deadline, next, onDeadline, printHandle, session } = options;
  const waits = [id, deadline, next, onDeadline, printHandle].some((given) => given !== undefined);
  const wait = waits ? { id, deadline, next, onDeadline } : undefined;
  const report = parseInput(reportSchema, { status, message, sessionId: session, ...options, wait });
  if (waits && report.status !== "waiting") {
    throw new UserError(`only waiting opens a wait, and this is ${report.status}. To end one, use --resolves.`);
  }
  return report;
}

function describe({ session, wait, note }: ReportAnswer): string {
  const said = [`${session.key} is ${session.status}.`, note].filter(Boolean).join(" ");
  return wait ? `${said}\nThe wait "${wait.id}" is due at ${wait.deadline}.\nHandle: ${wait.handle}` : said;
}

async function run(status: string | undefined, message: string | undefined, options: Options): Promise<void> {
  const answer = await sendReport(reportOf(status, message, options));
  if ("queued" in answer && answer.queued === NOT_REPORTED) {
    console.error(`agentbeacon: ${NOT_REPORTED}`);
  } else if (options.printHandle) {
    if ("queued" in answer) throw new UserError(`the wait is queued, and so has no handle: ${answer.queued}`);
    if (!answer.wait) throw new UserError(`this report opened no wait. ${describe(answer)}`);
    console.log(answer.wait.handle);
  } else if (options.json) {
    console.log(JSON.stringify(answer, null, 2));
  } else {
    console.log(
      "queued" in answer ? `Queued, to be sent when the gateway answers: ${answer.queued}` : describe(answer),
    );
  }
}

export default function report(command: Command): void {
  const collect = (id: string, ids: string[] = []): string[] => [...ids, id];
  command
    .argument("[status]", STATUSES.join(", "))
    .argument("[message]", "the question, the result or the reason")
    .option("--status <status>", "the same as the first argument")
    .option("-m, --message <text>", "the same as the second argument")
    .option("--agent <agent>", "who reports")
    .option("--session <id>", "the same in every report of one piece of work")
    .option("--session-id <id>", "the same as --session")
    .option("--project <name>", "stays until replaced")
    .option("--branch <name>", "stays until replaced")
    .option("--task <text>", "stays until replaced")
    .option("--id <id>", "a report with an id that the session has had changes nothing")
    .option("--at <time>", "when it happened, as an ISO time: an older report does not undo a newer one")
    .option("--json", "print the answer as JSON")
    .optionsGroup("Waits:")
    .option("--wait-id <id>", "names the wait: it outlasts other reports, and the same id extends it")
    .option("--deadline <time>", "a duration or an ISO time (default: the gateway's DEFAULT_DEADLINE)")
    .option("--next <text>", "what should happen once the wait is over")
    .option("--on-deadline <status>", "needs_attention (the default) or failed")
    .option("--resolves <id>", "ends the named wait; may be given several times", collect)
    .option("--print-handle", "print only the wait's handle, for a script")
    .action(run);
}
