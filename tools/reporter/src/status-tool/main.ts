import { homeFolder } from "@agentbeacon/contract/home";
import { serveStatusTool } from "./stdio.ts";

// `agentbeacon mcp` as the launcher starts it: one file that needs no other package.
const [, , agent, home = homeFolder()] = process.argv;
await serveStatusTool(home, agent);
