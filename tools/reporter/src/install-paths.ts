import { fileURLToPath } from "node:url";
import { homeFolder } from "@agentbeacon/contract/home";

/** Where the reporter lives on this machine. It is passed around because a plugin's own process is not Node. */
export interface Site {
  node: string;
  dist: string;
  home: string;
}

/** The site of a running command. Every bundle lands flat in dist/. */
export function thisSite(home: string = homeFolder()): Site {
  return { node: process.execPath, dist: fileURLToPath(new URL(".", import.meta.url)), home };
}
