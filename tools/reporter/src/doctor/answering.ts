import { AGENTS, type Agent, messageOf, type WhoAmI } from "@agentbeacon/contract";
import { type Environment, homeFolder } from "@agentbeacon/contract/home";
import { capital } from "@agentbeacon/contract/wording";
import { callGateway, findConnection, gatewayEvents, readSavedConnection, requireConnection } from "#client";
import { COURIER_ANSWERERS } from "../agents/answerers.ts";
import { hasInbox, inboxAnswerer } from "../answering/inbox.ts";
import { answeringFault } from "../answering/mode.ts";
import { readWatches } from "../courier/saved-watches.ts";
import { log } from "../log.ts";
import { isInView, spoolsIn } from "../spool/choose.ts";
import { ago, type Check, failure } from "./check.ts";

const name = "answering";

/** Why nothing that runs under this environment can be answered from elsewhere, or undefined if it can. */
function whyNoAnswers(env: Environment, home: string): string | undefined {
  const [saved, used] = [readSavedConnection(home), findConnection({ ...env, AGENTBEACON_HOME: home })];
  if (!saved?.answers || saved.answers === "off")
    return "answering is off on this machine. Turn it on with `agentbeacon connect --answers dialogs`.";
  if (saved.url === used?.url && saved.token === used.token) return undefined;
  return "answers come only from the saved connection. Unset AGENTBEACON_URL and AGENTBEACON_TOKEN, which override it.";
}

/** As `whyNoAnswers`, for a run, which would wait in vain for hours. A gateway that is away may be back by then. */
export async function whyRunCannotAsk(env: Environment, agent: string): Promise<string | undefined> {
  const home = homeFolder(env);
  const fault = answeringFault(home, agent);
  const why =
    whyNoAnswers(env, home) ?? (fault && `answering has turned itself off for ${agent}. See \`agentbeacon doctor\`.`);
  if (why) return why;
  try {
    const { rights } = await callGateway<WhoAmI>(requireConnection(env), "/api/v1/whoami", {
      signal: AbortSignal.timeout(3000),
    });
    return rights ? undefined : "the gateway is too old to pass on answers. Upgrade it.";
  } catch (error) {
    return void log(home, "run --ask", error);
  }
}

async function checkLink(home: string): Promise<Check> {
  const saved = readSavedConnection(home);
  const target = { url: "", ...saved, proxyVariables: saved?.way ?? {} };
  try {
    for await (const event of gatewayEvents(target, AbortSignal.timeout(10_000), "doctor")) {
      if (event.name !== "link") break;
      const what = saved?.answers === "all" ? "Dialogs and finished turns" : "Dialogs";
      return { name, state: "ok", detail: `${what} can be answered from a device that has the right.` };
    }
    return { name, state: "failed", detail: "The gateway is too old to pass on answers.", remedy: "Upgrade it." };
  } catch (error) {
    const remedy = "If your proxy has changed, run `agentbeacon connect` again: answers use the one that it saved.";
    return { name, state: "failed", detail: `The event stream fails: ${messageOf(error)}`, remedy };
  }
}

/** A session whose turn has ended should have a plugin that reads its inbox. */
function checkPlugins(home: string): Check[] {
  const deaf = spoolsIn(home)
    .filter(isInView)
    .flatMap((spool) => readWatches(spool).watches)
    .filter(({ agent }) => COURIER_ANSWERERS[agent as Agent] === inboxAnswerer)
    .filter((watch) => watch.attended && watch.stop && !hasInbox(home, watch));
  return [...new Set(deaf.map(({ agent }) => agent))].map((agent) => ({
    name,
    state: "warning",
    detail: `A session of ${agent} takes no replies, since the plugin is not running in it.`,
    remedy: "Restart that session. If this stays, the agent's plugins have changed: upgrade AgentBeacon.",
  }));
}

/** No check while answering is off. */
export async function checkAnswering(home: string, env: Environment): Promise<Check[]> {
  try {
    const mode = readSavedConnection(home)?.answers ?? "off";
    if (mode === "off") return [];
    const why = whyNoAnswers(env, home);
    const faults = AGENTS.flatMap((agent): Check[] => {
      const fault = answeringFault(home, agent);
      if (!fault) return [];
      const detail = `It turned itself off for ${agent} ${ago(fault.at)}: ${fault.why} Its dialogs are still reported.`;
      const remedy = "Upgrade AgentBeacon. It tries again after a day, or when you run `agentbeacon connect`.";
      return [{ name, state: "warning", detail, remedy }];
    });
    if (why)
      return [{ name, state: "warning", detail: "Nothing can be answered from elsewhere.", remedy: capital(why) }];
    return [await checkLink(home), ...faults, ...(mode === "all" ? checkPlugins(home) : [])];
  } catch (error) {
    return [failure(name, error, "Then run `agentbeacon connect`.")];
  }
}
