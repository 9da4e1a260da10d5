import { existsSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf, UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { type Connection, findConnection } from "#client";
import { makeFolder, namesIn, readJson, unlessGone, writeJson } from "#files";
import { digest } from "../digest.ts";
import { processView } from "../os/processes.ts";
import { firstSpool, pathIn, pathOf, type Spool } from "../paths.ts";

// A home folder has a spool for each pair of a gateway and a process view. A project whose environment names another
// gateway must not take other projects' reports there, and a container needs a courier that can see its processes.

/** The address and token in an environment, unless they lead where the saved ones do. */
function ownGateway(home: string, { AGENTBEACON_URL, AGENTBEACON_TOKEN }: Environment): Environment | undefined {
  if (!AGENTBEACON_URL?.trim() && !AGENTBEACON_TOKEN?.trim()) return undefined;
  const own = { AGENTBEACON_URL, AGENTBEACON_TOKEN };
  try {
    const [named, saved] = [own, {}].map((env) => JSON.stringify(findConnection({ ...env, AGENTBEACON_HOME: home })));
    return named === saved ? undefined : own;
  } catch (error) {
    // The report must still be kept. The courier meets the same fault when it sends, and logs it.
    if (error instanceof UserError) return own;
    throw error;
  }
}

function nameOf({ home, folder }: Spool): string | undefined {
  // Some ways to copy a folder turn a link's text into a whole path.
  const path = folder === home ? unlessGone(() => readlinkSync(pathOf(home, "firstSpoolName"))) : folder;
  return path && basename(path);
}

/** Gives the first spool this name, unless another process has just named it. */
function nameFirstSpool(home: string, name: string): void {
  const link = pathOf(home, "firstSpoolName");
  makeFolder(dirname(link));
  try {
    symlinkSync(name, link);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** The spool for reports that this process makes under `env`. It is made if it is not there. */
export function spoolFor(home: string, env: Environment): Spool {
  const gateway = ownGateway(home, env);
  const name = `${processView()}-${gateway ? digest(JSON.stringify(gateway)) : "saved"}`;
  const first = firstSpool(home);
  if (nameOf(first) === undefined) nameFirstSpool(home, name);
  const spool = nameOf(first) === name ? first : { home, folder: pathOf(home, "moreSpools", name) };
  if (gateway && !existsSync(pathIn(spool, "gateway"))) writeJson(pathIn(spool, "gateway"), gateway, { flush: true });
  return spool;
}

export function spoolsIn(home: string): Spool[] {
  const more = namesIn(pathOf(home, "moreSpools")).map((name) => ({ home, folder: pathOf(home, "moreSpools", name) }));
  return [firstSpool(home), ...more];
}

/** Whether its hooks run where this process can see them, and not in another container or on another machine. */
export function isInView(spool: Spool): boolean {
  return nameOf(spool)?.startsWith(`${processView()}-`) ?? true;
}

/** Null while it has no gateway. The settings are read afresh at each call. */
export function connectionOf(spool: Spool): Connection | null {
  const own = readJson<Environment>(pathIn(spool, "gateway"));
  // Without its file, a spool for another gateway must not fall back to the saved one.
  if (!own && nameOf(spool)?.endsWith("-saved") === false) return null;
  return findConnection({ ...own, AGENTBEACON_HOME: spool.home });
}

/** The tokens that other spools, and the saved connection, have for the same gateway: the newest first. */
export function otherTokensFor({ url, token }: Connection, home: string): string[] {
  const madeAt = (spool: Spool): number => statSync(pathIn(spool, "gateway"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const named = spoolsIn(home).toSorted((a, b) => madeAt(b) - madeAt(a));
  const all = [findConnection({ AGENTBEACON_HOME: home }), ...named.map(connectionOf)];
  return [...new Set(all.flatMap((other) => (other?.url === url && other.token !== token ? other.token : [])))];
}

/** Deletes the tokens that hooks' environments have left in the spools. */
export function forgetSpoolTokens(home: string): void {
  for (const spool of spoolsIn(home)) rmSync(pathIn(spool, "gateway"), { force: true });
}
