import { fileURLToPath } from "node:url";
import { homeFolder } from "@agentbeacon/contract/home";

/** Where the reporter lives on this machine. It is passed around because a plugin's own process is not Node. */
export interface InstallPaths {
  node: string;
  dist: string;
  home: string;
}

/** The paths of a running command. Every bundle lands flat in dist/. */
export function ownInstallPaths(home: string = homeFolder()): InstallPaths {
  return { node: process.execPath, dist: fileURLToPath(new URL(".", import.meta.url)), home };
}
