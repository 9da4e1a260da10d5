import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder, readEnvironment, readTextFile } from "@agentbeacon/contract/home";
import { buildOf } from "#client";
import { readSettings } from "../../settings.ts";
import { lockHome } from "../../store/open.ts";
import { checkHealth } from "../health.ts";
import { keepSettings } from "./keep-settings.ts";
import { launchd } from "./launchd.ts";
import { commandOf, copiedPackage, makeLasting, type Program, removeCopies } from "./program.ts";
import { comesTrue, type Supervisor } from "./supervisor.ts";
import { systemd } from "./systemd.ts";

/** Who asks: their whole environment, their system, and the program that they ran. */
interface Caller {
  env: Environment;
  platform: NodeJS.Platform;
  program: Program;
}

interface Service {
  supervisor: Supervisor;
  home: string;
  installed: boolean;
}

interface ServiceStatus {
  installed: boolean;
  running: boolean;
  file: string;
  home: string;
  /** When it runs, in words. */
  runs: string;
  /** The command that shows its log. */
  log: string;
  /** Each says what is wrong, and on a second line what to do. */
  faults: string[];
}

/** Node reads these as it starts, so `.env` cannot hold them. */
const NODE_VARIABLES = ["TZ", "NODE_EXTRA_CA_CERTS"];

/** A user has one service. One that serves another home folder, or was written by hand, is never touched. */
function findService({ env, platform }: Caller): Service {
  const supervisor = (platform === "darwin" ? launchd : systemd)(env);
  const home = homeFolder(env);
  const text = readTextFile(supervisor.file);
  if (text?.includes(supervisor.homeEntry(home)) === false) {
    throw new UserError(
      `${supervisor.file} is not the service of ${home}.\nSet AGENTBEACON_HOME to the folder that it names, or remove it.`,
    );
  }
  return { supervisor, home, installed: text !== null };
}

/** Another gateway would keep the service from starting, and then answer the check of its health in its place. */
async function refuseIfServed(settings: Environment, home: string): Promise<void> {
  const { url, fault } = await checkHealth(settings);
  if (fault === null) throw new UserError(`a gateway already runs at ${url}.\nStop it, then run this again.`);
  lockHome(home)();
}

function writeServiceFile(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o644, flush: true });
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`);
  }
}

async function statusOf({ supervisor, home, installed }: Service, program: Program): Promise<ServiceStatus> {
  const log = supervisor.logCommand(home);
  const status = { installed, running: false, file: supervisor.file, home, runs: supervisor.runs, log };
  if (!installed) return { ...status, faults: ["it is not installed.\nRun `agentbeacon service install`."] };
  supervisor.require();
  const running = supervisor.isRunning();
  // By the saved settings alone, as the service reads them.
  const unwell = running
    ? (await checkHealth(readEnvironment({ AGENTBEACON_HOME: home }))).fault
    : "it is not running.";
  const copy = copiedPackage(home);
  const faults = [
    unwell && `${unwell}\nSee why with \`${log}\`.`,
    supervisor.fault(),
    copy &&
      buildOf(copy) !== buildOf(program.package) &&
      "it runs a copy of another AgentBeacon than this one.\nTo move it to this one, run `agentbeacon service install`.",
  ];
  return { ...status, running, faults: faults.flatMap((fault) => fault || []) };
}

export async function serviceStatus(caller: Caller): Promise<ServiceStatus> {
  return statusOf(findService(caller), caller.program);
}

/** Installs or replaces the service, and waits until its gateway answers or exits. `kept` names settings that it saved. */
export async function installService(caller: Caller): Promise<ServiceStatus & { kept: string[] }> {
  const { env } = caller;
  const { supervisor, home, installed } = findService(caller);
  supervisor.require();
  // A wrong setting is refused here, before a running service is stopped for it.
  const settings = readEnvironment(env);
  readSettings(settings);
  if (!(installed && supervisor.isRunning())) await refuseIfServed(settings, home);

  const kept = keepSettings(env, home);
  const putInPlace = makeLasting(caller.program, home, env);
  if (installed) await supervisor.stop();
  const command = [...commandOf(putInPlace()), "serve", "--init"];
  const variables = Object.fromEntries(NODE_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  writeServiceFile(supervisor.file, supervisor.describe({ command, home, variables }));
  supervisor.outlastLogout();
  supervisor.start();

  let began = false;
  await comesTrue(async () => {
    const running = supervisor.isRunning();
    began ||= running;
    return running ? (await checkHealth(settings)).fault === null : began;
  });
  return { ...(await statusOf({ supervisor, home, installed: true }, caller.program)), kept };
}

/** Stops and removes the service. The gateway's data and settings stay. */
export async function uninstallService(caller: Caller): Promise<{ removed: boolean; home: string }> {
  const { supervisor, home, installed } = findService(caller);
  if (installed) {
    supervisor.require();
    await supervisor.stop();
    rmSync(supervisor.file);
    supervisor.forget();
    removeCopies(home);
  }
  return { removed: installed, home };
}
