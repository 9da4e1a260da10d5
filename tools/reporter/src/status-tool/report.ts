import type { Report, ReportAnswer } from "@agentbeacon/contract";
import { callGateway, requireConnection } from "#client";
import { ownInstallPaths } from "../install-paths.ts";
import { isIgnoredCommand, NOT_REPORTED } from "../privacy/ignored.ts";
import { readSupervision } from "../run/supervision.ts";
import { declare } from "./declare.ts";

/** Sends a script's report. Beneath a run it joins that session, in order with the hooks, and counts for the exit code. */
export function sendReport(report: Report): Promise<ReportAnswer | { queued: string }> {
  const run = readSupervision(process.env);
  if (isIgnoredCommand(process.env) && !run?.ignored) return Promise.resolve({ queued: NOT_REPORTED });
  const { id: _id, at: _at, ...declaration } = report;
  if (run && run.endedAt === undefined) return declare(ownInstallPaths(), declaration);
  // A process left running after its run ended still reports as that run, unless it names an agent or a session.
  const heir = run && !report.sessionId && !report.agent && { agent: run.agent, sessionId: run.sessionId };
  return callGateway<ReportAnswer>(requireConnection(), "/events", { body: { ...report, ...heir } });
}
