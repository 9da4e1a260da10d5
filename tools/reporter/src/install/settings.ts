// Adds AgentBeacon's settings to an agent's parsed settings, and takes them out again. Both change their first
// argument.
import { UserError } from "@agentbeacon/contract";
import type { Setting, Table } from "../agents/installer.ts";
import { isOurHook, isOurServer, isTable } from "./our-settings.ts";

export function valueAt(root: unknown, at: string[]): unknown {
  return at.reduce((value, key) => (isTable(value) ? value[key] : undefined), root);
}

/** The table that holds the last key of a path, made if it is missing. */
function holderOf(root: Table, at: string[]): [Table, string] {
  let table = root;
  for (const [depth, key] of at.slice(0, -1).entries()) {
    table[key] ??= {};
    const inner = table[key];
    if (!isTable(inner)) throw new UserError(`"${at.slice(0, depth + 1).join(".")}" must be an object`);
    table = inner;
  }
  return [table, at.at(-1) ?? ""];
}

function listAt(root: Table, at: string[]): unknown[] {
  const [table, key] = holderOf(root, at);
  table[key] ??= [];
  const list = table[key];
  if (!Array.isArray(list)) throw new UserError(`"${at.join(".")}" must be a list`);
  return list;
}

/** Our handlers in one event's list, each with its position. */
export function ourHandlers(list: unknown): { handler: Table; group: number; index: number }[] {
  return (Array.isArray(list) ? list : []).flatMap((item, group) =>
    (Array.isArray(item?.hooks) ? (item.hooks as unknown[]) : [item]).flatMap((handler, index) =>
      isOurHook(handler) ? [{ handler, group, index }] : [],
    ),
  );
}

/** Removes what is empty along a path, from the inside out, unless the person had it there before. */
function prune(root: Table, at: string[], original: Table): void {
  for (let path = at; path.length > 0; path = path.slice(0, -1)) {
    const value = valueAt(root, path);
    if (value === undefined) continue;
    if (Object.keys(value ?? {}).length > 0 || valueAt(original, path) !== undefined) return;
    const [table, key] = holderOf(root, path);
    delete table[key];
  }
}

function removeHooks(root: Table, original: Table, kept: Set<unknown>): void {
  const goes = (handler: unknown): boolean => isOurHook(handler) && !kept.has(handler);
  const events = isTable(root.hooks) ? root.hooks : {};
  for (const [event, list] of Object.entries(events)) {
    if (!Array.isArray(list) || !ourHandlers(list).some(({ handler }) => goes(handler))) continue;
    events[event] = list.flatMap((item) => {
      if (!Array.isArray(item?.hooks) || !item.hooks.some(goes)) return goes(item) ? [] : [item];
      const hooks = item.hooks.filter((handler: unknown) => !goes(handler));
      return hooks.length > 0 ? [{ ...item, hooks }] : [];
    });
    prune(root, ["hooks", event], original);
  }
}

/**
 * Adds our settings. One that is there already is updated where it stands, since Codex trusts a hook by its position.
 */
export function addSettings(root: Table, settings: Setting[]): void {
  const handlers = new Set<Table>();
  for (const setting of settings) {
    const [table, key] = holderOf(root, setting.at);
    if (setting.kind === "hook") {
      const list = listAt(root, setting.at);
      const present = ourHandlers(list)[0]?.handler;
      const handler = Object.assign(present ?? {}, setting.value);
      if (!present) list.push(setting.grouped ? { hooks: [handler] } : handler);
      handlers.add(handler);
    } else if (setting.kind === "rule") {
      const list = listAt(root, setting.at);
      if (!list.includes(setting.value)) list.push(setting.value);
    } else if (setting.kind === "server") {
      const present = table[key];
      table[key] = { ...(isOurServer(present) && present), ...setting.value };
    } else {
      table[key] ??= setting.value;
    }
  }
  if (handlers.size > 0) removeHooks(root, {}, handlers);
}

/** `original` is the file before the first `connect`: what the person had then is theirs, and stays or comes back. */
export function removeSettings(root: Table, settings: Setting[], original: Table): void {
  removeHooks(root, original, new Set());
  for (const { kind, at, value } of settings) {
    const [present, before] = [valueAt(root, at), valueAt(original, at)];
    if (present === undefined) continue;
    const [table, key] = holderOf(root, at);
    if (kind === "rule" && Array.isArray(present) && present.includes(value)) {
      if (!(Array.isArray(before) && before.includes(value))) table[key] = present.filter((rule) => rule !== value);
    } else if (kind === "server" && isOurServer(present) && before !== undefined && !isOurServer(before)) {
      table[key] = before;
    } else if ((kind === "server" && isOurServer(present)) || (kind === "key" && before === undefined)) {
      delete table[key];
    } else continue;
    prune(root, at, original);
  }
}

/** Whether the settings hold nothing that anyone would miss. */
export function onlyDefaults(root: Table, settings: Setting[]): boolean {
  return Object.keys(root).every((key) => settings.some(({ kind, at }) => kind === "default" && at[0] === key));
}
