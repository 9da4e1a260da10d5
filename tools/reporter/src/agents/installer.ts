import type { Environment } from "@agentbeacon/contract/home";
import type { AnswerMode } from "#client";
import type { InstallPaths } from "../install-paths.ts";
import type { HookEvent } from "./events.ts";

/** The user whose agents are being connected. */
export interface UserAccount {
  env: Environment;
  /** The person's home folder, not AgentBeacon's. */
  userHome: string;
  paths: InstallPaths;
  /** What may be answered from elsewhere. Absent, nothing. */
  answers?: AnswerMode;
}

export type Table = Record<string, unknown>;

/** One thing that an agent's settings must hold, at a path of keys. */
export type Setting =
  /** A handler in an event's list. A grouped one sits inside `{ hooks: [...] }`. */
  | { kind: "hook"; at: string[]; value: Table; grouped: boolean }
  | { kind: "server"; at: string[]; value: Table }
  /** An item of an allow list. */
  | { kind: "rule"; at: string[]; value: string }
  /** An allow rule that is a key. */
  | { kind: "key"; at: string[]; value: string }
  /** What the agent requires of any such file. A value that is there already stays. */
  | { kind: "default"; at: string[]; value: unknown };

/** A file that the person and other tools write too. */
export interface SharedFile {
  path: string;
  settings: Setting[];
}

/** A file that is AgentBeacon's alone. */
export interface OwnFile {
  path: string;
  text: string;
  holds: string;
}

export type AgentFile = SharedFile | OwnFile;

/** A file's text now and as it should be. Null is no file. */
export interface Change {
  file: AgentFile;
  before: string | null;
  after: string | null;
}

export interface Problem {
  detail: string;
  remedy: string;
}

export interface Installer {
  title: string;
  /** The agent's programs. The first that is found gives the version. */
  programs: string[];
  events: readonly HookEvent[];
  /** The agent's folder of settings. If it exists, the agent counts as installed even with no program on the PATH. */
  folder(user: UserAccount): string;
  /** The version as the agent's own files give it, for when no program does. */
  recordedVersion?(user: UserAccount): string | undefined;
  files(user: UserAccount, version: string | undefined): AgentFile[];
  /** Own files that an earlier `connect` may have written, and that are not wanted now. */
  unwanted?(user: UserAccount): OwnFile[];
  /** What keeps installed hooks from running, and only the person can mend. */
  obstacles?(user: UserAccount): Problem[];
  /** What `connect` cannot do for this agent. */
  notes?(user: UserAccount, version: string | undefined, changes: readonly Change[]): string[];
}
