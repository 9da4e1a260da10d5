import { createSecureContext } from "node:tls";
import { ALERT_TYPES, DEFAULT_PORTS, messageOf, tokenNameSchema } from "@agentbeacon/contract";
import { type Environment, homeFolder } from "@agentbeacon/contract/home";
import { DEFAULT_RULES, parseQuietHours, type QuietHours, type Rules } from "#rules";
import { PROVIDERS } from "./providers/list.ts";
import { SettingsReader, wrongSetting } from "./settings-reader.ts";

export interface Settings {
  /** Each provider reads its own settings from this. */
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
  rules: Rules;
  quietHours: QuietHours | null;
  keepHistory: number;
  /** Notifications carry Allow and Deny. */
  webhookAnswers: boolean;
  logLevel: string;
  /** A line that the dashboard shows on every view. */
  dashboardNotice: string | null;
  /** The values that the log must remove. */
  secrets: string[];
  /** The names that are set but mean nothing here: most likely typos. */
  unknown: string[];
}

const DAY = 86_400_000;

/** The settings of a work machine, which may share this home folder and its `.env`. */
export const WORK_MACHINE_SETTINGS = [
  "URL",
  "TOKEN",
  "SEND_TEXT",
  "PRESENCE",
  "DESKTOP_NOTIFICATIONS",
  "ENDLESS_COMMANDS",
  "IGNORE",
  "IGNORE_FOLDERS",
  "RUN",
  "WIFI_PASSWORD",
  "FIRMWARE_FOLDER",
];

function readRules(read: SettingsReader): Rules {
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

function readTokens(read: SettingsReader): Settings["tokens"] {
  const tokens = read.list("TOKENS").map((entry, index) => {
    const [, name = "", secret = ""] = /^([^:\s]+)\s*:\s*([\x21-\x7e]+)$/.exec(entry) ?? [];
    if (tokenNameSchema.safeParse(name).success) return { name, secret };
    throw wrongSetting(
      "TOKENS",
      `entry ${index + 1} is not name:secret, with a name of letters, digits, dots and dashes, and no spaces.`,
    );
  });
  if (new Set(tokens.map(({ secret }) => secret)).size < tokens.length) {
    throw wrongSetting("TOKENS", "two entries have the same secret, so their machines could not be told apart.");
  }
  read.keepOutOfLog(...tokens.map(({ secret }) => secret));
  return tokens;
}

function readTls(read: SettingsReader): Settings["tls"] {
  const listeners = { http: read.switch("HTTP_TLS", true), mqtt: read.switch("MQTT_TLS", true) };
  const demanded = read.switch("HTTP_TLS", false) || read.switch("MQTT_TLS", false);
  if (!read.text("TLS_CERT") && !read.text("TLS_KEY") && !demanded) return null;
  const pem = (name: string): string => {
    const file = read.file(name);
    if (!file) throw wrongSetting(name, "it is not set. TLS needs both TLS_CERT and TLS_KEY.");
    if (file.content === "") throw wrongSetting(name, `${file.path} is empty.`);
    return file.content;
  };
  const pair = { cert: pem("TLS_CERT"), key: pem("TLS_KEY") };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw wrongSetting(
      "TLS_CERT",
      `it and TLS_KEY are not a certificate and its key in PEM form (${messageOf(error)}).`,
    );
  }
  return { ...pair, ...listeners };
}

function readQuietHours(read: SettingsReader): QuietHours | null {
  const text = read.text("QUIET_HOURS");
  if (text === undefined || /^(0|off)$/i.test(text)) return null;
  const hours = parseQuietHours(text);
  if (!hours) throw wrongSetting("QUIET_HOURS", `"${text}" is not a span of local time, such as 22:00-07:00.`);
  return hours;
}

/** Reads and checks the gateway's settings. `env` is what `readEnvironment` gives. */
export function readSettings(env: Environment): Settings {
  const read = new SettingsReader(env);
  read.allow("HOME", ...WORK_MACHINE_SETTINGS);
  const own = {
    env,
    home: homeFolder(env),
    host: read.text("HOST"),
    httpPort: read.port("HTTP_PORT", DEFAULT_PORTS.http),
    mqttPort: read.port("MQTT_PORT", DEFAULT_PORTS.mqtt),
    tls: readTls(read),
    publicUrl: read.url("PUBLIC_URL"),
    allowedHosts: read.list("ALLOWED_HOSTS").map((host) => {
      const url = URL.parse(host.includes("://") ? host : `http://${host}`);
      if (!url) throw wrongSetting("ALLOWED_HOSTS", `"${host}" is not a host name. Separate names with commas.`);
      return url.hostname;
    }),
    tokens: readTokens(read),
    rules: readRules(read),
    quietHours: readQuietHours(read),
    keepHistory: read.duration("KEEP_HISTORY", 90 * DAY, DAY, 3650 * DAY),
    webhookAnswers: read.switch("WEBHOOK_ANSWERS", false),
    logLevel: read.choice("LOG_LEVEL", ["info", "debug", "warn", "error"]),
    dashboardNotice: read.text("DASHBOARD_NOTICE") ?? null,
  };
  for (const provider of PROVIDERS) provider.declareSettings?.(read);
  return { ...own, secrets: read.secrets, unknown: read.unknown() };
}
