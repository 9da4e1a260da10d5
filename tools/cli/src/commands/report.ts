import { parseInput, type ReportAnswer, reportSchema, STATUSES } from "@agentbeacon/contract";
import type { Command } from "commander";
import { requireConnection } from "../../../reporter/src/connection.ts";
import { callGateway } from "../../../reporter/src/gateway-client.ts";

type Options = Partial<
  Record<"status" | "message" | "agent" | "session" | "sessionId" | "project" | "branch" | "task" | "id", string>
> & { json?: boolean };

async function run(
  status: string | undefined,
  message: string | undefined,
  { json, session, ...options }: Options,
): Promise<void> {
  const body = parseInput(reportSchema, { status, message, sessionId: session, ...options });
  const answer = await callGateway<ReportAnswer>(requireConnection(), "/events", { body });
  const said = [`${answer.session.key} is ${answer.session.status}.`, answer.note].filter(Boolean).join(" ");
  console.log(json ? JSON.stringify(answer, null, 2) : said);
}

export default function report(command: Command): void {
  command
    .argument("[status]", STATUSES.join(", "))
    .argument("[message]", "the question, the result or the reason")
    .option("--status <status>", "the same as the first argument")
    .option("-m, --message <text>", "the same as the second argument")
    .option("--agent <agent>", "who reports")
    .option("--session <id>", "the same in every report of one piece of work")
    .option("--project <name>", "stays until replaced")
    .option("--branch <name>", "stays until replaced")
    .option("--task <text>", "stays until replaced")
    .option("--id <id>", "a report with an id that the session has had changes nothing")
    .option("--json", "print the answer as JSON")
    .action(run);
}
