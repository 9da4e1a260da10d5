// What the hooks add to a tool call of the real Claude Code and Codex: `npx tsx test/interop/hook-cost.ts`.
// Three copies of an agent take turns, one call each, so that other load on the machine slows them alike: one with no
// hook, one with a single `curl` hook, and one that is connected.
import { setTimeout as sleep } from "node:timers/promises";
import { MOST_CURL_HOOKS, withCurlHook } from "../../tools/bench/curl-hook.ts";
import { median, rounded } from "../../tools/bench/figure.ts";
import { MACHINE, withGateway } from "../../tools/bench/gateway.ts";
import { REAL_AGENTS } from "./support/agents.ts";
import { startMachine } from "./support/machine.ts";

const CALLS = 100;

/** The time in which the model thinks. */
const PAUSE_MS = 50;

const AGENTS = {
  "claude-code": {
    hooks: ".claude/settings.json",
    flags: ["--allowedTools", "Bash"],
    call: (index) => ({ tool: "Bash", input: { command: `echo ${index}` } }),
  },
  codex: {
    hooks: ".codex/hooks.json",
    flags: ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
    call: (index) => ({ tool: "exec_command", input: { cmd: `echo ${index}`, login: false } }),
  },
};

/** Starts the agent. `time` lets it make one tool call, and gives the time until it asks the model again. */
async function startCalling(agent, machine) {
  let [asked, answer] = [() => {}, (_) => {}];
  const nextRequest = () => new Promise<void>((resolve) => (asked = resolve));
  const step = () =>
    new Promise((resolve) => {
      answer = resolve;
      asked();
    });
  machine.model.script("Count", ...Array(CALLS + 1).fill(step));
  const first = nextRequest();
  const run = machine.run([...REAL_AGENTS[agent].headless("Count"), ...AGENTS[agent].flags]);
  const tooEarly = run.then(({ stderr }) => Promise.reject(new Error(`${agent} has stopped: ${stderr}`)));
  await Promise.race([first, tooEarly]);
  return {
    times: [],
    async time(index) {
      await sleep(PAUSE_MS);
      const [request, start] = [nextRequest(), performance.now()];
      answer(AGENTS[agent].call(index));
      await Promise.race([request, tooEarly]);
      this.times.push(performance.now() - start);
    },
    async finish() {
      answer("Done.");
      await run;
    },
  };
}

async function measure(agent, gateway, curl) {
  const machines = [await startMachine(agent), await startMachine(agent), await startMachine(agent)];
  try {
    const settings = REAL_AGENTS[agent].files({ home: "", project: "", modelUrl: "" })[AGENTS[agent].hooks];
    const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: curl.command }] }] };
    machines[1].write(AGENTS[agent].hooks, { ...settings, hooks });
    await machines[1].expose(curl.url);
    await machines[2].connect(gateway.http, MACHINE.token);
    const postsBefore = curl.posts();
    const copies = await Promise.all(machines.map((machine) => startCalling(agent, machine)));
    for (let index = 0; index < CALLS; index++) for (const copy of copies) await copy.time(index);
    const board = await fetch(`${gateway.http}/api/v1/sessions`, {
      headers: { authorization: `Bearer ${MACHINE.token}` },
    });
    const isReported = (await board.json()).sessions.some((each) => each.agent === agent && each.status === "working");
    if (!isReported || curl.posts() - postsBefore !== CALLS) throw new Error(`the hooks of ${agent} did not run`);
    await Promise.all(copies.map((copy) => copy.finish()));

    const [bare, ...hooked] = copies.map(({ times }) => times);
    const [byCurl, byOurs] = hooked.map((times) => median(times.map((time, index) => time - bare[index])));
    const measured = `${rounded(byOurs / byCurl)}× (${rounded(byOurs)} ms against ${rounded(byCurl)} ms)`;
    console.log(`${agent}: ${measured}, on top of ${rounded(median(bare))} ms for a call with no hook`);
    if (byOurs / byCurl > MOST_CURL_HOOKS) process.exitCode = 1;
  } finally {
    await Promise.all(machines.map((machine) => machine.stop()));
  }
}

await withGateway({}, (gateway) =>
  withCurlHook(async (curl) => {
    for (const agent of Object.keys(AGENTS)) await measure(agent, gateway, curl);
  }),
);
