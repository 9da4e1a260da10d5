import type { ReportInput } from "@agentbeacon/contract";

/** What a session does: so many minutes after its last step, its hooks see this. */
export type Step = [minutes: number, observation: Record<string, unknown>];

export interface Story {
  machine: (typeof MACHINES)[number];
  about: { agent: string; project: string; branch?: string };
  /** How many minutes before the end of its day it begins. */
  before: number;
  steps: Step[];
}

export const MACHINES = ["laptop", "studio"] as const;

/** The demo's webhook refuses this project's alerts in the past, so that there is one to send again. */
export const UNLUCKY_PROJECT = "docs";

const begin = (task: string): Step => [0, { kind: "prompt", task }];
const work = (minutes: number): Step => [minutes, { kind: "activity" }];
const ask = (minutes: number, reason: string, message: string): Step => [minutes, { kind: "blocked", reason, message }];
const answer = (minutes: number): Step => [minutes, { kind: "unblocked" }];
const finish = (minutes: number, message: string): Step => [minutes, { kind: "turn_ended", message }];
const close = (minutes: number): Step => [minutes, { kind: "ended" }];
const declare = (minutes: number, declaration: ReportInput): Step => [minutes, { kind: "declared", declaration }];
const waitFor = (minutes: number, message: string, deadline: string, next: string): Step[] => [
  declare(minutes, { status: "waiting", message, wait: { deadline, next } }),
  finish(0, message),
];
const resume = (minutes: number, message: string): Step[] => [
  [minutes, { kind: "prompt", automatic: true }],
  declare(0, { status: "working", message }),
];

/** These are over, and are told again for each earlier day. */
export const FINISHED: readonly Story[] = [
  {
    machine: "laptop",
    about: { agent: "claude-code", project: "shop", branch: "cart-totals" },
    before: 440,
    steps: [
      begin("Fix rounding in cart totals"),
      ask(12, "permission", "Bash: npm test -- cart"),
      answer(0.1),
      ask(16, "question", "Should tax be rounded for each line, or once for the order?"),
      answer(23),
      work(15),
      finish(14, "Totals are now rounded once, in cents. All 214 tests pass."),
      close(12),
    ],
  },
  {
    machine: "studio",
    about: { agent: "codex", project: "api" },
    before: 400,
    steps: [
      begin("Upgrade to Postgres 17"),
      work(14),
      ...waitFor(15, "Restoring last night's dump into staging", "1h", "Compare the query plans"),
      ...resume(34, "Comparing the query plans"),
      ask(9, "permission", "Bash: psql staging -f reindex.sql"),
      answer(14),
      work(18),
      finish(11, "Staging runs on 17. No query plan got worse."),
      close(20),
    ],
  },
  {
    machine: "laptop",
    about: { agent: "gemini", project: "docs" },
    before: 300,
    steps: [
      begin("Rewrite the quick start"),
      work(17),
      ask(10, "question", "Keep the section on Windows, or link to it?"),
      answer(6),
      finish(19, "The quick start is now five steps, each tried in a clean container."),
      close(9),
    ],
  },
  {
    machine: "studio",
    about: { agent: "opencode", project: "mobile", branch: "offline-sync" },
    before: 265,
    steps: [
      begin("Make sync survive going offline"),
      work(18),
      ask(13, "permission", "Edit: ios/Podfile"),
      answer(11),
      work(16),
      work(17),
      finish(12, "Edits are queued on the device and replayed in order."),
      close(15),
    ],
  },
];

/** These are on the board when the demo begins. */
export const CURRENT: readonly Story[] = [
  {
    machine: "laptop",
    about: { agent: "claude-code", project: "shop", branch: "checkout-v2" },
    before: 150,
    steps: [
      begin("Move checkout to the new payment API"),
      ask(11, "permission", "Bash: npm install stripe@latest"),
      answer(0.1),
      work(14),
      ask(12, "question", "Keep the old webhook endpoint during the move?"),
      answer(19),
      work(16),
      ...waitFor(12, "The end-to-end suite is running", "40m", "Read the failures"),
      ...resume(27, "Mending two failing tests"),
      work(17),
      ask(15, "permission", "Bash: npm run db:migrate -- --env staging"),
    ],
  },
  {
    machine: "studio",
    about: { agent: "codex", project: "infra" },
    before: 82,
    steps: [
      begin("Rotate the staging certificates"),
      work(17),
      work(16),
      declare(11, { status: "failed", message: "The DNS challenge timed out twice. Nothing was changed." }),
    ],
  },
  {
    machine: "laptop",
    about: { agent: "gemini", project: UNLUCKY_PROJECT },
    before: 58,
    steps: [
      begin("Check every link in the manual"),
      work(18),
      work(14),
      finish(9, "Mended 12 dead links. Two pages had moved for good."),
    ],
  },
  {
    machine: "studio",
    about: { agent: "claude-code", project: "api", branch: "rate-limits" },
    before: 47,
    steps: [
      begin("Add rate limits to the public API"),
      work(19),
      work(15),
      ...waitFor(8, "Deploying to staging", "25m", "Run the smoke tests"),
    ],
  },
  {
    machine: "laptop",
    about: { agent: "opencode", project: "mobile", branch: "dark-mode" },
    before: 26,
    steps: [
      begin("Add dark mode to the settings screens"),
      work(13),
      declare(12, { status: "working", message: "Four of seven screens are done" }),
    ],
  },
];

/** One more session goes round these for as long as the demo runs: so many seconds, then a report. */
export const LIVE_SESSION = {
  agent: "copilot",
  sessionId: "live",
  project: "shop",
  task: "Speed up the product search",
};
export const LIVE_STEPS: readonly [seconds: number, report: ReportInput][] = [
  [0, { status: "working", message: "Profiling the slowest queries" }],
  [25, { status: "needs_attention", message: "May I add an index on products.name?" }],
  [20, { status: "working", message: "Building the index" }],
  [
    10,
    { status: "waiting", message: "The benchmark is running", wait: { deadline: "2m", next: "Compare the results" } },
  ],
  [20, { status: "completed", message: "Search answers from the new index." }],
  [30, { status: "working", message: "Looking for the next slow query" }],
];
