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
