import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { useChromium } from "../../../gateway/dashboard/test/browser.ts";
import { COMMAND, scratchFolder } from "../../support/cli.ts";
import { bareMachine, PROJECT, run } from "./bare-machine.ts";
import { expectMainJob } from "./main-job.ts";

useChromium();

const UNIT = join(PROJECT, "gateway/deploy/agentbeacon.service");
const directive = (name: string) => new RegExp(`^${name}=(.*)`, "m").exec(readFileSync(UNIT, "utf8"))[1];

/** Node tries these, and goes on without them. They are refused as the unit would: a success leads to further calls. */
const PROBES = ["pkey_alloc"];
const REFUSE_PROBES = `--inject=${PROBES}:error=${directive("SystemCallErrorNumber")}`;

async function callsOf(group: string): Promise<string[]> {
  const [, ...names] = (await run(["systemd-analyze", "syscall-filter", group])).match(/(?<=^ *)@?[\w-]+$/gm);
  return (await Promise.all(names.map((name) => (name.startsWith("@") ? callsOf(name) : name)))).flat();
}

test("systemd finds no fault in the unit, once npm has installed the command", async () => {
  const root = scratchFolder();
  cpSync("/lib/systemd/system", join(root, "usr/lib/systemd/system"), { recursive: true, verbatimSymlinks: true });
  cpSync(UNIT, join(root, "etc/systemd/system/agentbeacon.service"));
  // Its warnings go to standard error, and leave the exit code at 0.
  const verify = () => run(["sh", "-c", 'systemd-analyze verify --root="$0" agentbeacon.service 2>&1', root]);
  await expect(verify()).rejects.toThrow("agentbeacon is not executable");
  cpSync(COMMAND, join(root, "usr/local/bin/agentbeacon"));
  expect(await verify()).toBe("");
});

test("systemd rates the unit's exposure under 2 of 10", async () => {
  const rating = await run(["systemd-analyze", "security", "--offline=true", UNIT]);
  expect(Number(/Overall exposure level.*: ([\d.]+)/.exec(rating)[1])).toBeLessThan(2);
});

test.each([20, 24])("on Node %i, the main job needs no call, socket or file that the unit forbids", async (node) => {
  const root = scratchFolder();
  const { env, bin } = bareMachine(root, node, ["strace"]);
  symlinkSync(COMMAND, join(bin, "agentbeacon"));
  const [state, log] = [join(root, "state"), join(root, "trace")];
  await expectMainJob({
    command: ["agentbeacon"],
    serve: ["strace", "--follow-forks", REFUSE_PROBES, "--output", log, ...directive("ExecStart").split(" ")],
    pidOf: (strace) => Number(readFileSync(`/proc/${strace}/task/${strace}/children`, "utf8")) || strace,
    env: { ...env, AGENTBEACON_HOME: state },
  });

  const trace = readFileSync(log, "utf8");
  const beyond = (found: RegExp, allowed: string[]) =>
    [...new Set(trace.match(found))].filter((name) => !allowed.includes(name));
  expect(trace).toContain("fsync(");
  expect(beyond(/(?<=^\d+ +)\w+(?=\()/gm, [...(await callsOf(directive("SystemCallFilter"))), ...PROBES])).toEqual([]);
  expect(beyond(/(?<= socket\()\w+/g, directive("RestrictAddressFamilies").split(" "))).toEqual([]);
  const written = [...trace.matchAll(/ open\w*\(.*?"(.*?)", O_(?:WRONLY|RDWR)/g)].map(([, path]) => dirname(path));
  expect([...new Set(written)]).toEqual([state]);
});
