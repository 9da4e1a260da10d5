import type { SettingsReader } from "../../settings-reader.ts";

export function readHeartbeatUrl(read: SettingsReader): URL | null {
  return read.secretUrl("HEARTBEAT_URL");
}
