// What the command uses of the gateway. Keep to `export { … } from` lines: scripts/build.mjs says why.
export { makeAnswerLink } from "./admin/answer-link.ts";
export { checkHealth } from "./admin/health.ts";
export { runHueAlone } from "./admin/hue-alone.ts";
export { type PhoneTopic, setUpPhone } from "./admin/phone.ts";
export { type Serving, serveUntilStopped } from "./admin/serve.ts";
export { installService, serviceStatus, uninstallService } from "./admin/service/service.ts";
export { addToken, listTokens, removeToken } from "./admin/tokens.ts";
export { packOwnPackage } from "./package.ts";
export type { Scope } from "./providers/hue/indication.ts";
export { chooseHueLights, listHueLights, pairHueBridge, testHueLights } from "./providers/hue/setup.ts";
export { backUp, backUpToStream } from "./store/backup.ts";
export { databaseFile } from "./store/open.ts";
export { type Restored, restoreBackup } from "./store/restore.ts";
