import { createSecureContext } from "node:tls";
import {
  ALERT_TYPES,
  DEFAULT_PORTS,
  DURATION_FORMS,
  formatDuration,
  LIMITS,
  messageOf,
  parseDuration,
  tokenNameSchema,
  UserError,
} from "@agentbeacon/contract";
import { type Environment, homeFolder, readSwitch, readTextFile } from "@agentbeacon/contract/home";
import { DEFAULT_RULES, parseQuietHours, type QuietHours, type Rules } from "#rules";

export interface WebhookSettings {
  url: URL;
  secret: string | null;
  format: "event" | "ntfy";
  authorization: string | null;
}

export interface Settings {
  /** For the providers that read their own settings. */
  env: Environment;
  home: string;
  /** Undefined means all interfaces. */
  host: string | undefined;
  httpPort: number;
  mqttPort: number;
  tls: { cert: string; key: string; http: boolean; mqtt: boolean } | null;
  publicUrl: URL | null;
  allowedHosts: string[];
  tokens: { name: string; secret: string }[];
  webhook: WebhookSettings | null;
  rules: Rules;
  quietHours: QuietHours | null;
  keepHistory: number;
  logLevel: string;
  /** The names that are set but mean nothing here: most likely typos. */
  unknown: string[];
}

const DAY = 86_400_000;

/** Settings of the providers that check their own, and of a work machine, which may share this home folder. */
const READ_ELSEWHERE =
  /^AGENTBEACON_(HOME|DASHBOARD_NOTICE|HUE_\w+|MQTT_UPSTREAM\w*|URL|TOKEN|SEND_TEXT|PRESENCE|DESKTOP_NOTIFICATIONS|ENDLESS_COMMANDS|RUN|WIFI_PASSWORD|FIRMWARE_FOLDER)$/;

const wrong = (name: string, problem: string): UserError => new UserError(`AGENTBEACON_${name}: ${problem}`);

/** Reads settings by their names without the prefix. A value that may be a secret is never quoted back. */
class Reader {
  readonly env: Environment;
  readonly asked = new Set<string>();

  constructor(env: Environment) {
    this.env = env;
  }

  text(name: string): string | undefined {
    this.asked.add(`AGENTBEACON_${name}`);
    return this.env[`AGENTBEACON_${name}`];
  }

  switch(name: string, fallback: boolean): boolean {
    this.text(name);
    return readSwitch(this.env, name, fallback);
  }

  list(name: string): string[] {
    return (this.text(name) ?? "")
      .split(/[,;\n]/)
      .map((item) => item.trim())
      .filter(Boolean);
  }

  port(name: string, fallback: number): number {
    const text = this.text(name) ?? String(fallback);
    if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
    throw wrong(name, `"${text}" is not a port. Use a number up to 65535.`);
  }

  duration(name: string, fallback: number, least = 0, most: number = LIMITS.longestWaitMs): number {
    const text = this.text(name);
    const ms = text === undefined ? fallback : parseDuration(text);
    if (ms === null) throw wrong(name, `"${text}" is not ${DURATION_FORMS}.`);
    if (ms < least || ms > most)
      throw wrong(name, `${text} is not between ${formatDuration(least)} and ${formatDuration(most)}.`);
    return ms;
  }

  choice<const T extends string>(name: string, choices: readonly [T, ...T[]]): T {
    const text = this.text(name) ?? choices[0];
    const chosen = choices.find((choice) => choice === text.toLowerCase());
    if (!chosen) throw wrong(name, `"${text}" is not one of ${choices.join(", ")}.`);
    return chosen;
  }

  url(name: string): URL | null {
    const text = this.text(name);
    if (text === undefined) return null;
    const url = URL.parse(text);
    if (!url || !/^https?:$/.test(url.protocol))
      throw wrong(name, "it is not a URL that starts with http:// or https://.");
    return url;
  }
}

function readRules(read: Reader): Rules {
  const notifies = ALERT_TYPES.map((type) => [
    type,
    read.switch(`NOTIFY_${type.toUpperCase()}`, DEFAULT_RULES.notify[type]),
  ]);
  return {
    notify: Object.fromEntries(notifies),
    hold: read.duration("HOLD", DEFAULT_RULES.hold),
    deskWindow: read.duration("DESK_WINDOW", DEFAULT_RULES.deskWindow),
    remindAfter: read.duration("REMIND_AFTER", DEFAULT_RULES.remindAfter),
    defaultDeadline: read.duration("DEFAULT_DEADLINE", DEFAULT_RULES.defaultDeadline, 1),
    runDeadline: read.duration("RUN_DEADLINE", DEFAULT_RULES.runDeadline, 1),
    staleAfter: read.duration("STALE_AFTER", DEFAULT_RULES.staleAfter),
    keepCompleted: read.duration("KEEP_COMPLETED", DEFAULT_RULES.keepCompleted, 1),
    keepAcknowledged: read.duration("KEEP_ACKNOWLEDGED", DEFAULT_RULES.keepAcknowledged, 1),
    keepStale: read.duration("KEEP_STALE", DEFAULT_RULES.keepStale, 1),
    questions: read.switch("QUESTIONS", DEFAULT_RULES.questions),
  };
}

function readTokens(read: Reader): Settings["tokens"] {
  const tokens = read.list("TOKENS").map((entry, index) => {
    const [, name = "", secret = ""] = /^([^:\s]+)\s*:\s*([\x21-\x7e]+)$/.exec(entry) ?? [];
    if (tokenNameSchema.safeParse(name).success) return { name, secret };
    throw wrong(
      "TOKENS",
      `entry ${index + 1} is not name:secret, with a name of letters, digits, dots and dashes, and no spaces.`,
    );
  });
  if (new Set(tokens.map(({ secret }) => secret)).size < tokens.length) {
    throw wrong("TOKENS", "two entries have the same secret, so their machines could not be told apart.");
  }
  return tokens;
}

function readWebhook(read: Reader): WebhookSettings | null {
  const url = read.url("WEBHOOK_URL");
  const format = read.choice("WEBHOOK_FORMAT", ["event", "ntfy"]);
  const secret = read.text("WEBHOOK_SECRET") ?? null;
  const authorization = read.text("WEBHOOK_AUTHORIZATION") ?? null;
  if (secret && !/^whsec_[A-Za-z0-9+/]{2,}={0,2}$/.test(secret)) {
    throw wrong(
      "WEBHOOK_SECRET",
      'it is not whsec_ followed by base64. Make one with: echo "whsec_$(openssl rand -base64 24)"',
    );
  }
  if (authorization && /[^\x20-\x7e]/.test(authorization))
    throw wrong("WEBHOOK_AUTHORIZATION", "a header takes only plain ASCII.");
  if (url && /%(?![\da-f]{2})/i.test(`${url.username}:${url.password}`))
    throw wrong("WEBHOOK_URL", "its user name or password holds a %. Write that as %25.");
  if (url && format === "ntfy" && !/\/[\w-]{1,64}\/*$/.test(url.pathname)) {
    throw wrong("WEBHOOK_URL", "for ntfy it ends in the topic, such as https://ntfy.sh/my-topic.");
  }
  return url && { url, secret, format, authorization };
}

function readTls(read: Reader): Settings["tls"] {
  const listeners = { http: read.switch("HTTP_TLS", true), mqtt: read.switch("MQTT_TLS", true) };
  const demanded = read.switch("HTTP_TLS", false) || read.switch("MQTT_TLS", false);
  if (!read.text("TLS_CERT") && !read.text("TLS_KEY") && !demanded) return null;
  const pem = (name: string): string => {
    const path = read.text(name);
    if (!path) throw wrong(name, "it is not set. TLS needs both TLS_CERT and TLS_KEY.");
    const content = readTextFile(path);
    if (content === null) throw wrong(name, `there is no file ${path}.`);
    if (content === "") throw wrong(name, `${path} is empty.`);
    return content;
  };
  const pair = { cert: pem("TLS_CERT"), key: pem("TLS_KEY") };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw wrong("TLS_CERT", `it and TLS_KEY are not a certificate and its key in PEM form (${messageOf(error)}).`);
  }
  return { ...pair, ...listeners };
}

function readQuietHours(read: Reader): QuietHours | null {
  const text = read.text("QUIET_HOURS");
  if (text === undefined || /^(0|off)$/i.test(text)) return null;
  const hours = parseQuietHours(text);
  if (!hours) throw wrong("QUIET_HOURS", `"${text}" is not a span of local time, such as 22:00-07:00.`);
  return hours;
}

/** Checks every setting. `env` is what `readEnvironment` gives. */
export function readSettings(env: Environment): Settings {
  const read = new Reader(env);
  return {
    env,
    home: homeFolder(env),
    host: read.text("HOST"),
    httpPort: read.port("HTTP_PORT", DEFAULT_PORTS.http),
    mqttPort: read.port("MQTT_PORT", DEFAULT_PORTS.mqtt),
    tls: readTls(read),
    publicUrl: read.url("PUBLIC_URL"),
    allowedHosts: read.list("ALLOWED_HOSTS").map((host) => {
      const url = URL.parse(host.includes("://") ? host : `http://${host}`);
      if (!url) throw wrong("ALLOWED_HOSTS", `"${host}" is not a host name. Separate names with commas.`);
      return url.hostname;
    }),
    tokens: readTokens(read),
    webhook: readWebhook(read),
    rules: readRules(read),
    quietHours: readQuietHours(read),
    keepHistory: read.duration("KEEP_HISTORY", 90 * DAY, DAY, 3650 * DAY),
    logLevel: read.choice("LOG_LEVEL", ["info", "debug", "warn", "error"]),
    unknown: Object.keys(env).filter((name) => !read.asked.has(name) && !READ_ELSEWHERE.test(name)),
  };
}

/** Every secret among the settings, for the log to remove. A webhook's path is one: it names the topic or the bot. */
export function secretsOf({ tokens, webhook }: Settings): string[] {
  const ofWebhook = webhook
    ? [webhook.secret, webhook.authorization, webhook.url.password, webhook.url.pathname.slice(1)]
    : [];
  return [...tokens.map(({ secret }) => secret), ...ofWebhook].filter((secret) => typeof secret === "string");
}
