export const TOPIC_ROOT = "agentbeacon/v1/";

export const TOPICS = {
  sessionPrefix: "agentbeacon/v1/sessions/",
  sessions: "agentbeacon/v1/sessions/#",
  summary: "agentbeacon/v1/summary",
  gateway: "agentbeacon/v1/gateway",
  alerts: "agentbeacon/v1/alerts",
  ack: "agentbeacon/v1/commands/ack",
} as const;

export function sessionTopic(key: string): string {
  return TOPICS.sessionPrefix + key.replaceAll(":", "/");
}

/** The key of the session that a topic carries, or null for any other topic. */
export function keyOfTopic(topic: string): string | null {
  if (!topic.startsWith(TOPICS.sessionPrefix)) return null;
  return topic.slice(TOPICS.sessionPrefix.length).replaceAll("/", ":");
}
