import { existsSync } from "node:fs";
import { type LoginLinkAnswer, UserError } from "@agentbeacon/contract";
import { type Environment, homeFolder } from "@agentbeacon/contract/home";
import { addressForOthers } from "../addresses.ts";
import { saveAnswerLink } from "../store/answer-links.ts";
import { databaseFile } from "../store/open.ts";
import { withStore } from "./tokens.ts";

/** A link that logs one browser in with the right to answer. No route makes one: only who can write the database may. */
export function makeAnswerLink(env: Environment, device: { name?: string; history: boolean }): LoginLinkAnswer {
  const home = homeFolder(env);
  if (!existsSync(databaseFile(home))) {
    throw new UserError(
      `--answer works only on the gateway's own machine, and ${home} holds no gateway's database.\nRun it there, as the user that the gateway runs as.`,
    );
  }
  return withStore(env, (database, settings) => {
    const { code, expiresAt } = saveAnswerLink(database, device, Date.now());
    const address = addressForOthers(settings, settings.httpPort);
    return { code, expiresAt: new Date(expiresAt).toISOString(), address, configured: !!settings.publicUrl };
  });
}
