import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import {
  AGENTS,
  type Agent,
  LABELS,
  messageOf,
  type ObservationOf,
  oneLine,
  type Session,
} from "@agentbeacon/contract";
import { readEnvironment, readSwitch } from "@agentbeacon/contract/home";
import { withoutMarkdown } from "@agentbeacon/contract/markdown";
import { DEFAULT_RULES, type Effects } from "#rules";
import { ADAPTERS } from "../agents/adapters.ts";
import { type Whereabouts, whereaboutsOf } from "../agents/resume.ts";
import { processes } from "../os/processes.ts";
import { type Project, projectOf } from "../os/project.ts";
import { outgoing } from "../privacy/outgoing.ts";
import { agentOf } from "./agent-name.ts";
import { type Child, type Exit, leave, startChild, warn } from "./child.ts";
import { doubtAbout } from "./hearing.ts";
import { Output } from "./output.ts";
import { readResult } from "./printed-result.ts";
import { stopWork, type Work } from "./stop.ts";
import { Supervisor } from "./supervisor.ts";
import { EXIT, exitCodeOf, foldSession } from "./verdict.ts";

export interface RunPlan {
  command: string[];
  agent?: string;
  sessionId?: string;
  task?: string;
  /** Absent, the gateway's own. */
  deadlineMs?: number;
  /** Set if the deadline stops the work: the time between SIGTERM and SIGKILL. */
  graceMs?: number;
  requireVerdict: boolean;
  /** A permission waits for an answer from elsewhere, until the deadline. */
  ask?: boolean;
  /** A file to write the exit code and the session to, as JSON. */
  resultFile?: string;
}

type Started = ObservationOf<"run_started">;
type Ended = ObservationOf<"run_ended">;

/**
 * How long to wait for hooks after the command's exit, since a headless agent exits without waiting for its last ones.
 */
const LAST_HOOK_MS = 1000;

const ASKS_FOR_JSON = /(?:^| )(?:--json|--output-format[ =](?:stream-)?json)(?: |$)/;

/**
 * Whether to read the command's output, which takes a pipe. A command at a terminal keeps the terminal, unless it is an
 * agent asked for JSON.
 */
function readsOutput(command: string[]): boolean {
  return !isatty(1) || (AGENTS.includes(agentOf(command) as Agent) && ASKS_FOR_JSON.test(command.join(" ")));
}

/** The wait ends a little before the deadline, so that the run has time to end as a refused one, with one alert. */
function timeToAsk({ deadlineMs = DEFAULT_RULES.runDeadline }: RunPlan): number {
  return deadlineMs - Math.min(60_000, deadlineMs / 5);
}

function startOf(plan: RunPlan, supervisor: Supervisor, folder: string | undefined): Started {
  let project: Project & Whereabouts = {};
  supervisor.guarded(() => {
    if (folder) project = { ...projectOf(folder), ...whereaboutsOf(folder) };
  });
  const { task, deadlineMs, graceMs, requireVerdict } = plan;
  return {
    kind: "run_started",
    at: Date.now(),
    agent: plan.agent ?? agentOf(plan.command),
    sessionId: plan.sessionId ?? `run-${randomBytes(4).toString("hex")}`,
    ...project,
    task,
    deadlineMs,
    onDeadline: graceMs === undefined ? "alert" : "stop",
    requireVerdict,
  };
}

/** The command's exit, once all of the work is over if the deadline stopped it. */
async function awaitExit(child: Child, plan: RunPlan, work: Omit<Work, "pid">): Promise<Exit & { stopped?: true }> {
  const pid = child.process?.pid;
  if (plan.graceMs === undefined || pid === undefined) return child.exit;
  const inTime = await Promise.race([child.exit, sleep(plan.deadlineMs)]);
  if (inTime) return inTime;
  await stopWork({ ...work, pid }, plan.graceMs);
  return { ...(await child.exit), stopped: true };
}

async function awaitLastHooks(fold: () => Effects): Promise<void> {
  for (const end = performance.now() + LAST_HOOK_MS; performance.now() < end; await sleep(100)) {
    const { hooked, turn } = fold().facts;
    if (!hooked || turn !== "busy") return;
  }
}

function explain({ status, reason, message, wait, limit }: Session, code: number): string {
  const why =
    status === "waiting" ? `The wait "${wait?.id}" is still open.` : oneLine(withoutMarkdown(message ?? "", reason));
  const cause = limit ? `usage limit${limit.resetsAt ? `, until ${limit.resetsAt}` : ""}` : reason;
  return `${LABELS[status]}${cause ? ` (${cause})` : ""}, so the exit code is ${code}. ${why}`.trimEnd();
}

function writeResult(path: string, result: { exitCode: number; session: Session | null }): void {
  try {
    writeFileSync(path, `${JSON.stringify(result)}\n`);
  } catch (error) {
    warn(`--result: cannot write ${path} (${messageOf(error)}).`);
  }
}

/** Runs a command as one session, and ends this process with the code that the session's result calls for. */
export async function supervise(plan: RunPlan): Promise<never> {
  const { command, graceMs } = plan;
  const supervisor = new Supervisor();
  const { journal, paths } = supervisor;
  let folder: string | undefined;
  supervisor.guarded(() => {
    folder = process.cwd();
  });
  let { questions } = DEFAULT_RULES;
  supervisor.guarded(() => {
    questions = readSwitch(readEnvironment(), "QUESTIONS", questions);
  });
  const reader = readResult();
  const output = readsOutput(command) ? new Output(reader) : undefined;

  const started = startOf(plan, supervisor, folder);
  const { agent, sessionId } = started;
  const asksUntil = plan.ask ? started.at + timeToAsk(plan) : undefined;
  supervisor.start({ agent, sessionId, journal, asksUntil });
  supervisor.report([{ observation: started, leads: { supervisor: supervisor.id } }]);
  await supervisor.sent();
  const runFile = supervisor.file;
  const ownGroup = graceMs !== undefined && !processes.find(process.pid)?.terminal;
  const child = startChild({ command, runFile, stdin: "inherit", output, ownGroup });

  const exit = await awaitExit(child, plan, { ownGroup, runFile, home: paths.home });
  const { stopped, signal } = exit;
  await output?.drain();
  const fold = (...last: Ended[]): Effects =>
    foldSession([started, ...supervisor.withLastWord(supervisor.heard()), ...last], questions);
  if (!stopped && !signal) await awaitLastHooks(fold);

  const fault = exit.fault ?? (output?.fault && `Its output could not be written: ${output.fault}`);
  const result = fault ? { outcome: "failed" as const, message: fault } : reader.result();
  const { hooked, notices } = fold().facts;
  const doubt = exit.fault
    ? undefined
    : doubtAbout({ command, agent, hooked, home: paths.home, ...supervisor.hearing() });
  // If something was certainly missed, leave out an exit code of 0. A gateway of any version then shows that the run
  // has no verdict.
  const exitCode = doubt?.isCertain && exit.code === 0 && result?.outcome !== "failed" ? undefined : exit.code;
  const about = { at: Date.now(), agent, sessionId };
  // Hooks know better where the agent began. Without them, only its output names its session.
  const printed = hooked ? undefined : reader.session();
  const place = printed && folder ? whereaboutsOf(folder, ADAPTERS[printed.agent], printed.id) : {};
  const ended: Ended = { kind: "run_ended", ...about, ...place, exitCode, stopped, result, caveat: doubt?.caveat };
  const own = fold(outgoing(ended, true) as Ended);
  supervisor.end();
  const asks = own.session?.status === "needs_attention" && own.session.reason === "question";
  // A gateway of the first release sees a question in a printed result only if that ends in a question mark. As the end
  // of a turn it carries this machine's reading, and still gives way to the gateway's QUESTIONS and to a declared status.
  if (asks && !hooked) supervisor.report([{ observation: { kind: "turn_ended", ...about, message: result?.message } }]);
  const answered = await supervisor.reportEnd(ended);
  // That gateway also forgets a question once the agent goes on by itself, and knows nothing of usage limits.
  const forgot = asks && answered?.status === "completed" && notices.some(({ from }) => from === "earlier_turn");
  const session = answered && !forgot ? { limit: own.session?.limit, ...answered } : own.session;
  child.signals.stop();

  // A session that the person closed is off the board, with nothing left to judge.
  const closed = !own.onBoard && !own.facts.result && !own.facts.declared;
  const code = stopped ? EXIT.deadline : exit.code || (session && !closed ? exitCodeOf(session) : 0);
  if (plan.resultFile) writeResult(plan.resultFile, { exitCode: code, session });
  const why = session && (code !== exit.code || session.limit) ? explain(session, code) : undefined;
  const warning = doubt && [!why?.includes(doubt.caveat) && doubt.caveat, doubt.remedy];
  return leave(code, exit, output, exit.fault ?? [why, ...(warning ?? [])].filter(Boolean).join(" "));
}
