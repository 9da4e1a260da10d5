import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { livingCourier } from "../../tools/reporter/src/courier/lock.ts";
import { spoolsIn } from "../../tools/reporter/src/spool/choose.ts";
import { startCli } from "../support/cli.ts";
import { databaseCommands } from "../support/database-commands.ts";
import { startGateway } from "../support/gateway.ts";

/** A round kills the gateway once, and meanwhile three hooks or couriers. */
const KILLS_A_ROUND = 4;
const ROUNDS = Math.ceil(Number(process.env.AGENTBEACON_TEST_KILLS ?? 1000) / KILLS_A_ROUND);
const KILLS = ROUNDS * KILLS_A_ROUND;

/** A share of some span of time, from 0 to 1. */
const moment = fc.nat(1000).map((thousandths) => thousandths / 1000);
const round = fc.record({
  webhookAnswer: fc.constantFrom(200, 200, 503, "drop"),
  gatewayMoment: moment,
  blows: fc.array(fc.tuple(fc.constantFrom("hook", "courier"), moment), {
    minLength: KILLS_A_ROUND - 1,
    maxLength: KILLS_A_ROUND - 1,
  }),
});

/** A machine whose agents ask for permissions. `asked` holds the sessions whose hooks ran to their end. */
function workMachine(env) {
  const asked: string[] = [];
  let sessions = 0;
  let hookMs = 0;
  let lastKilled: number;

  /** A session of its own each time, so that no later hook can make up for a lost one. Says whether it was killed. */
  async function askPermission(killAfterMs?: number): Promise<boolean> {
    const payload = {
      hook_event_name: "PermissionRequest",
      session_id: `s${sessions++}`,
      cwd: env.HOME,
      tool_name: "Bash",
      tool_input: { command: "make deploy" },
    };
    const startedAt = performance.now();
    const { child, ended } = startCli(["hook", "claude-code"], { env });
    child.stdin.on("error", () => child.stdin.destroy()).end(JSON.stringify(payload));
    const blow = killAfterMs === undefined ? undefined : setTimeout(() => child.kill("SIGKILL"), killAfterMs);
    const { code, signal } = await ended;
    clearTimeout(blow);
    if (signal === "SIGKILL") return true;
    expect(code).toBe(0);
    hookMs = performance.now() - startedAt;
    asked.push(payload.session_id);
    return false;
  }

  function courier(): number | undefined {
    const pids = spoolsIn(env.AGENTBEACON_HOME).flatMap((spool) => livingCourier(spool)?.pid ?? []);
    return pids.find((pid) => pid !== lastKilled);
  }
  onTestFinished(() => void (courier() && process.kill(courier(), "SIGKILL")));

  return {
    asked,
    askPermission,
    kill: {
      /** In the second half of its life, as the first is Node's own start. A hook that outran its kill does not count. */
      async hook(share: number) {
        for (let aim = (1 + share) / 2; !(await askPermission(aim * hookMs)); ) aim *= 0.9;
      },
      /** Just after a hook has given it work. */
      async courier(share: number) {
        let pid: number | undefined;
        for (let looks = 0; !pid; looks++) {
          // Now and then another hook: one may take a courier that was just killed for a living one, and start none.
          await (looks % 100 === 0 ? askPermission() : sleep(10));
          pid = courier();
        }
        await sleep(share * 150);
        lastKilled = pid;
        process.kill(pid, "SIGKILL");
      },
    },
  };
}

test(`${KILLS} kills of hooks, the courier and the gateway, with commands on the database in between, lose nothing`, {
  timeout: 1_800_000,
}, async ({ annotate }) => {
  const gateway = await startGateway();
  const commands = databaseCommands(gateway);
  const machine = workMachine(gateway.machineEnv());
  const reported: string[] = [];
  const kills = { hook: 0, courier: 0, gateway: 0 };

  /** Nothing sends this report again, as the courier would: once it is answered, only the database has it. */
  async function killGateway(index: number, share: number) {
    await commands[index % commands.length]();
    await gateway.report({ status: "needs_attention", sessionId: `script${index}` }, "Studio");
    reported.push(`script${index}`);
    await sleep(share * 50);
    expect(await gateway.stop("SIGKILL")).toMatchObject({ signal: "SIGKILL" });
    kills.gateway++;
    await gateway.start();
  }

  async function killOnMachine(blows) {
    await machine.askPermission();
    for (const [victim, share] of blows) {
      await machine.kill[victim](share);
      kills[victim]++;
    }
    // Leaves a courier at work for the gateway's kill, if that is still to come.
    await machine.askPermission();
  }

  const rounds = fc.sample(round, { seed: 1, numRuns: ROUNDS, unbiased: true });
  for (const [index, { webhookAnswer, gatewayMoment, blows }] of rounds.entries()) {
    gateway.webhook.answer = () => webhookAnswer;
    await Promise.all([killGateway(index, gatewayMoment), killOnMachine(blows)]);
  }
  gateway.webhook.answer = () => 200;
  await machine.askPermission();
  const questions = [...machine.asked, ...reported];
  await annotate(`killed ${JSON.stringify(kills)}, among ${questions.length} questions`);

  /** An alert that is killed on its way may arrive twice, but under the same id. */
  function withoutOneAlert() {
    const ids = new Map(questions.map((id) => [id, new Set()]));
    for (const { id, session, reminder } of gateway.webhook.alerts) if (!reminder) ids.get(session.sessionId)?.add(id);
    return questions.filter((id) => ids.get(id).size !== 1);
  }
  await expect.poll(withoutOneAlert, { timeout: 120_000, interval: 200 }).toEqual([]);
  expect(new Set(gateway.webhook.alerts.map(({ type }) => type))).toEqual(new Set(["needs_attention"]));
  const board = new Map((await gateway.sessions()).map(({ sessionId, status }) => [sessionId, status]));
  expect(questions.filter((id) => board.get(id) !== "needs_attention")).toEqual([]);
});
