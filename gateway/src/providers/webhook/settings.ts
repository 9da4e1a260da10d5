import { type SettingsReader, wrongSetting } from "../../settings-reader.ts";

export interface WebhookSettings {
  url: URL;
  secret: string | null;
  format: "event" | "ntfy";
  authorization: string | null;
}

/** `url` is null when it is not set. */
export function readWebhookSettings(read: SettingsReader): Omit<WebhookSettings, "url"> & { url: URL | null } {
  const url = read.secretUrl("WEBHOOK_URL");
  const format = read.choice("WEBHOOK_FORMAT", ["event", "ntfy"]);
  const secret = read.text("WEBHOOK_SECRET") ?? null;
  const authorization = read.text("WEBHOOK_AUTHORIZATION") ?? null;
  if (secret && !/^whsec_[A-Za-z0-9+/]{2,}={0,2}$/.test(secret)) {
    throw wrongSetting(
      "WEBHOOK_SECRET",
      'it is not whsec_ followed by base64. Make one with: echo "whsec_$(openssl rand -base64 24)"',
    );
  }
  if (authorization && /[^\x20-\x7e]/.test(authorization))
    throw wrongSetting("WEBHOOK_AUTHORIZATION", "a header takes only plain ASCII.");
  if (url && format === "ntfy" && !/\/[\w-]{1,64}\/*$/.test(url.pathname)) {
    throw wrongSetting("WEBHOOK_URL", "for ntfy it ends in the topic, such as https://ntfy.sh/my-topic.");
  }
  read.keepOutOfLog(secret, authorization);
  return { url, secret, format, authorization };
}
