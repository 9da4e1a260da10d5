import { constants, cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { makeFolder } from "#files";
import { ask } from "./supervisor.ts";

/** What runs the gateway: Node's executable, and the folder of AgentBeacon's package. */
export interface Program {
  node: string;
  package: string;
}

const PARTS = ["node", "package"] as const;

/** nvm, mise, fnm and Volta keep each Node in a folder named for its version, most of them with its global packages. */
const goesWithAVersion = (path: string): boolean => /\/v?\d+\.\d+\.\d+\//.test(path);

const copiesFolder = (home: string): string => join(home, "service");

export function commandOf(program: Program): [string, string] {
  return [program.node, join(program.package, "dist/agentbeacon.cjs")];
}

/** The folder of the service's own copy of AgentBeacon, if it has one. */
export function copiedPackage(home: string): string | undefined {
  const folder = join(copiesFolder(home), "package");
  return existsSync(folder) ? folder : undefined;
}

export function removeCopies(home: string): void {
  rmSync(copiesFolder(home), { recursive: true, force: true });
}

/**
 * Copies the parts that a version manager could delete, and checks that the result runs. The function that is returned
 * puts the copies in place of earlier ones, so call it while the service is stopped. It gives the program to run.
 */
export function makeLasting(given: Program, home: string, env: Environment): () => Program {
  const [folder, draft] = [copiesFolder(home), join(home, ".service-draft")];
  const copied = PARTS.filter((part) => goesWithAVersion(given[part]) || given[part] === join(folder, part));
  const within = (place: string): Program => ({
    ...given,
    ...Object.fromEntries(copied.map((part) => [part, join(place, part)])),
  });
  rmSync(draft, { recursive: true, force: true });
  try {
    makeFolder(draft);
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
    for (const part of copied) cpSync(given[part], join(draft, part), options);
    const { ok, said } = ask(env, ...commandOf(within(draft)), "serve", "--help");
    if (!ok) throw new Error(said);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    throw new UserError(
      `cannot keep a working copy of Node and AgentBeacon in ${folder}: ${messageOf(error)}\n` +
        "Free some space there, or run this with a Node that the system installed.",
    );
  }
  return () => {
    removeCopies(home);
    if (copied.length > 0) renameSync(draft, folder);
    else rmSync(draft, { recursive: true });
    return within(folder);
  };
}
