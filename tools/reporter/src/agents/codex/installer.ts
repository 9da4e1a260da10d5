import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { unlessGone } from "#files";
import { fingerprint } from "../../install/installed.ts";
import {
  groupedHook,
  hookCommand,
  isTable,
  knownEvents,
  SERVER_NAME,
  serverCommand,
  timeoutFor,
} from "../../install/our-settings.ts";
import { ourHandlers, valueAt } from "../../install/settings.ts";
import { parseSettings, readSettings } from "../../install/settings-file.ts";
import { switchedOff } from "../../install/switches.ts";
import { lastLaunchedHookAt } from "../../spool/state.ts";
import type { Change, Installer, Problem, UserAccount } from "../installer.ts";
import { EVENTS } from "./events.ts";

/** Codex allows these hooks less time, and warns at every start about one that asks for more. */
const SHORT_TIMEOUTS: Readonly<Record<string, number>> = { SessionEnd: 3, Interrupt: 3 };

function folder({ env, userHome }: UserAccount): string {
  return resolve(env.CODEX_HOME || join(userHome, ".codex"));
}

/** Reads Codex's own record of trust, and never writes it: that step is the person's. */
function trustProblems(user: UserAccount): Problem[] {
  const path = join(folder(user), "hooks.json");
  const { hooks } = readSettings(path);
  const states = valueAt(readSettings(join(folder(user), "config.toml")), ["hooks", "state"]);
  const spellings = [path, join(unlessGone(() => realpathSync(folder(user))) ?? "", "hooks.json")];
  const changedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;
  // A later Codex may hash differently, so a hook that has run since the file last changed counts as trusted.
  // Only one through the launcher counts: a Codex that is still running has the hooks from before.
  const hasRun = (lastLaunchedHookAt(user.paths.home, "codex") ?? 0) > changedAt;

  const ours = Object.entries(isTable(hooks) ? hooks : {}).flatMap(([event, list]) =>
    ourHandlers(list).map(({ handler: { command, timeout, type }, group, index }) => {
      const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
      const state = spellings.map((file) => valueAt(states, [`${file}:${name}:${group}:${index}`])).find(isTable);
      const identity = { event_name: name, hooks: [{ async: false, command, timeout, type }] };
      const matches = state?.trusted_hash === `sha256:${fingerprint(JSON.stringify(identity))}`;
      return { event, wasTrusted: Boolean(state?.trusted_hash) && state?.enabled !== false, matches };
    }),
  );
  // If one hash matches, Codex still hashes this way, and another hook's running says nothing of one that has changed.
  const hashesDiffer = hasRun && !ours.some(({ matches }) => matches);
  const skipped = ours.filter(({ wasTrusted, matches }) => !wasTrusted || !(matches || hashesDiffer));
  const untrusted = [...new Set(skipped.map(({ event }) => event))];
  if (untrusted.length === 0) return [];
  return [
    {
      detail: `Codex silently skips hooks that you have not trusted: ${untrusted.join(", ")}.`,
      remedy: "Start `codex` once, and trust AgentBeacon's hooks when it asks, or under /hooks.",
    },
  ];
}

function hooksIn(path: string, text: string | null): { command: unknown; wait: unknown } {
  const { hooks } = parseSettings(path, text);
  const [any] = Object.values(isTable(hooks) ? hooks : {}).flatMap((list) => ourHandlers(list));
  const [permission] = ourHandlers(valueAt(hooks, ["PermissionRequest"]));
  return { command: any?.handler.command, wait: permission?.handler.timeout };
}

/** Codex's trust covers a hook's command and its timeout. */
function trustNotes({ file: { path }, before, after }: Change): string[] {
  const [old, fresh] = [hooksIn(path, before), hooksIn(path, after)];
  if (old.command !== undefined && old.command !== fresh.command) {
    return [
      "The hooks' command changes, so Codex runs none of them until you trust them once more. " +
        "A new Node, a moved package or an upgrade will not change it again.",
    ];
  }
  if (old.wait === undefined || old.wait === fresh.wait) return [];
  return [
    "The PermissionRequest hook's timeout changes with --answers, so Codex will ask you to trust that hook again. " +
      "Until you do, its permission dialogs are not reported.",
  ];
}

export const installer: Installer = {
  title: "Codex",
  programs: ["codex"],
  events: EVENTS,
  folder,
  // It needs no allow rule: the tool's annotations let it run unasked.
  files: (user, version) => [
    {
      path: join(folder(user), "hooks.json"),
      settings: knownEvents(EVENTS, version).map((event) =>
        groupedHook(event, {
          command: hookCommand(user.paths, "codex"),
          timeout: SHORT_TIMEOUTS[event] ?? timeoutFor(event, user),
        }),
      ),
    },
    {
      path: join(folder(user), "config.toml"),
      settings: [{ kind: "server", at: ["mcp_servers", SERVER_NAME], value: serverCommand(user.paths, "codex") }],
    },
  ],
  obstacles: (user) => [
    ...switchedOff(join(folder(user), "config.toml"), { "features.hooks": false }),
    ...trustProblems(user),
  ],
  notes: (_user, _version, changes) => changes.flatMap(trustNotes),
};
