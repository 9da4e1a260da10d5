// Calling a gateway: the saved connection, HTTP, its event stream, and the package that it offers.
export { callGateway, type Target } from "./call.ts";
export {
  ANSWER_MODES,
  type AnswerMode,
  type Connection,
  connectionFile,
  findConnection,
  forgetConnection,
  gatewayUrl,
  readSavedConnection,
  requireConnection,
  type SavedConnection,
  saveConnection,
} from "./connection.ts";
export { type GatewayEvent, gatewayEvents } from "./events.ts";
export { parseHeaders } from "./headers.ts";
export { identify } from "./identify.ts";
export { installLine, shellLine } from "./install-line.ts";
export { buildOf, packageFiles, versionOf } from "./package-folder.ts";
export { PROXY_VARIABLES, wayTo } from "./way.ts";
