// What the command uses of the work machine's program.
export { tap } from "./acp/tap.ts";
export { reviveCouriers } from "./courier/revive.ts";
export { checkAgents } from "./doctor/agents.ts";
export type { Check } from "./doctor/check.ts";
export { checkGateway } from "./doctor/gateway.ts";
export { checkSettings, checkSpools } from "./doctor/spool.ts";
export { backupFolder } from "./install/backups.ts";
export { type AgentResult, connectAgent, disconnectAgents } from "./install/connect.ts";
export { describeFaults, describeResult, titleOf } from "./install/describe.ts";
export { askVersions, installedAgents, namedAgents, thisUser } from "./install/discover.ts";
export { installLauncher, removeUnusedLauncher } from "./install/launcher.ts";
export { NOT_REPORTED } from "./privacy/ignored.ts";
export { supervise } from "./run/run.ts";
export { EXIT } from "./run/verdict.ts";
export { forgetSpoolTokens, spoolsIn } from "./spool/choose.ts";
export { readSpoolState } from "./spool/state.ts";
export { sendReport } from "./status-tool/report.ts";
export { serveStatusTool } from "./status-tool/stdio.ts";
