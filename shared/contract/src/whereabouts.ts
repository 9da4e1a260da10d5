import type { Session } from "./schemas/session.ts";

/** A session as it goes to MQTT and the webhook, whose readers may be other people's services. */
export function withoutWhereabouts({ folder: _folder, resume: _resume, ...session }: Session): Session {
  return session;
}
