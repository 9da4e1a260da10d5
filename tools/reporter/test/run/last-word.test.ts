import { expect, test } from "vitest";
import { startStandIn, workstation } from "../support/workstation.ts";
import { hook, scriptFile, workShell } from "./support/shell.ts";

test("with the gateway away, a run whose last Stop was refused has no verdict", async () => {
  const { home } = workstation(await startStandIn(() => [503, "away"]));
  const own = { transcript_path: "TRANSCRIPT" };
  const inFolder = (line) => line.replace("TRANSCRIPT", () => `'"$PWD"'/transcript`);
  const refusal = { attachment: { type: "hook_blocking_error", hookEvent: "Stop" } };
  const agent = scriptFile(
    "claude",
    inFolder(hook("UserPromptSubmit", { prompt: "fix the checkout bug", ...own })),
    'until grep -rqs /transcript "$AGENTBEACON_HOME" --include="watches*"; do sleep 0.05; done',
    inFolder(hook("Stop", { last_assistant_message: "Fixed.", ...own })),
    `node -p 'JSON.stringify({ ...${JSON.stringify(refusal)}, timestamp: new Date() })' > refusal`,
    // The line lands only after the session's end, as agents write lazily. So the courier cannot have seen it.
    hook("SessionEnd"),
    "cp refusal transcript",
  );
  expect((await workShell({ AGENTBEACON_HOME: home }).run(`${agent}agentbeacon run -- claude`)).code).toBe(72);
});

test("a gateway of the first release does not turn a run's question into a success", async () => {
  const { requests, url } = await startStandIn(({ batch }) => {
    const results = batch.observations.map(({ seq }) => ({ seq, answer: { session: { status: "completed" } } }));
    return [200, { through: results.at(-1)?.seq ?? batch.after, results }];
  });
  const shell = workShell({ AGENTBEACON_HOME: workstation({ url }).home });
  const question = "Which do you prefer?\n1. Postgres\n2. SQLite";
  const agent = scriptFile(
    "claude",
    hook("Stop", { last_assistant_message: question }),
    hook("UserPromptSubmit", { prompt: "<task-notification><task-id>b1</task-id></task-notification>" }),
    hook("Stop", { last_assistant_message: "The build has passed." }),
  );
  const printed = JSON.stringify({ type: "result", is_error: false, result: question });
  const { code } = await shell.run(`${agent}agentbeacon run --session printed -- echo '${printed}'
    agentbeacon run -- claude`);
  // It reads a printed question only from a turn's `ending`, and forgets one that an automatic turn follows.
  const sent = requests.flatMap(({ batch }) => batch.observations).filter(({ sessionId }) => sessionId === "printed");
  expect([sent, code]).toMatchObject([
    [{ kind: "run_started" }, { kind: "turn_ended", ending: "?" }, { kind: "run_ended" }],
    73,
  ]);
});
