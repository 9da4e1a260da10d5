export const LIMITS = {
  bodyBytes: 1024 * 1024,
  mqttPacketBytes: 16 * 1024,
  /** A session's MQTT payload: small enough for a microcontroller's buffer. */
  sessionPayloadBytes: 1024,
  /** One encoded part of a key or a topic. */
  keyPartBytes: 96,
  /** Names and ids are refused past this, because a cut one could be mistaken for another. */
  idChars: 1024,
  messageChars: 1000,
  taskChars: 200,
  labelChars: 120,
  /** A session's folder, and the command that resumes it. */
  pathChars: 1000,
  sessionsPerMachine: 2000,
  waitsPerSession: 100,
  observationsPerBatch: 500,
  longestWaitMs: 7 * 24 * 3_600_000,
  longestMuteMs: 7 * 24 * 3_600_000,
  mutes: 100,
  historyPage: 500,
  /** The command, diff, question or plan that an ask shows. */
  askBytes: 16 * 1024,
  askQuestions: 10,
  askOptions: 20,
  asksPerSession: 50,
  replyChars: 4000,
} as const;

export const TIMING = {
  /** Between two `gateway` messages, and between two heartbeats of a courier. */
  heartbeatMs: 30_000,
  /** Three missed heartbeats: the other side counts as gone. */
  silenceMs: 90_000,
} as const;

export const DEFAULT_PORTS = { http: 8787, mqtt: 1883 } as const;
export const STATUS_TOOL = "agentbeacon_set_status";
