// Calling a gateway: the saved connection, HTTP, and its event stream.
export { callGateway, type Target } from "./call.ts";
export {
  type Connection,
  connectionFile,
  findConnection,
  forgetConnection,
  gatewayUrl,
  requireConnection,
  saveConnection,
} from "./connection.ts";
export { type GatewayEvent, gatewayEvents } from "./events.ts";
export { parseHeaders } from "./headers.ts";
export { identify } from "./identify.ts";
