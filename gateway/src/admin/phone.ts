import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { UserError } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { addressForPhone } from "../addresses.ts";
import { announceTokenChange } from "../auth/access.ts";
import { SYSTEM_TIME } from "../clock.ts";
import { testAlert } from "../engine/test-alert.ts";
import { webhookDestination } from "../providers/webhook/destination.ts";
import { readWebhookSettings, type WebhookSettings } from "../providers/webhook/settings.ts";
import { readSettings } from "../settings.ts";
import { SettingsReader } from "../settings-reader.ts";
import type { Database } from "../store/database.ts";
import { loadKept, saveKept } from "../store/kept.ts";
import { databaseFile, openDatabase } from "../store/open.ts";

const DEFAULT_SERVER = "https://ntfy.sh/";

export interface PhoneTopic {
  /** The topic's address, without any password. */
  url: string;
  server: string;
  topic: string;
  /** Whether it was made just now. */
  isNew: boolean;
  /** Where a notification's link and button lead, or null if a phone cannot reach the gateway. */
  dashboard: string | null;
  /** That address works only on the home network. */
  atHomeOnly: boolean;
}

/** The address of an ntfy server as a person types it, ending in a slash. */
function serverAt(text: string): URL {
  const server = URL.parse(text.includes("://") ? text.trim() : `https://${text.trim()}`);
  if (!server || !/^https?:$/.test(server.protocol) || server.hash || server.search || server.username)
    throw new UserError(
      "--server: give just the server's address, such as https://ntfy.example.com. Its token goes in AGENTBEACON_WEBHOOK_AUTHORIZATION.",
    );
  server.pathname = server.pathname.replace(/\/*$/, "/");
  return server;
}

function chooseTopic(database: Database, server: URL | undefined, renew: boolean): { url: URL; isNew: boolean } {
  if (loadKept(database, "webhook is set"))
    throw new UserError(
      "the gateway was last started with AGENTBEACON_WEBHOOK_URL, and sends its alerts there.\nRestart it without that setting, then run this again.",
    );
  const saved = loadKept(database, "phone")?.url;
  const savedServer = saved === undefined ? undefined : new URL(".", saved);
  if (saved && !renew && (server ?? savedServer)?.href === savedServer?.href)
    return { url: new URL(saved), isNew: false };
  const topic = `agentbeacon-${randomBytes(16).toString("hex")}`;
  return { url: new URL(topic, server ?? savedServer ?? DEFAULT_SERVER), isNew: true };
}

async function sendTest(settings: WebhookSettings, link: string | null): Promise<void> {
  const { deliver } = webhookDestination(settings, { of: () => (link ? { link: `${link}/` } : {}) }, SYSTEM_TIME);
  const attempt = await deliver(testAlert(hostname(), Date.now(), false), new AbortController().signal);
  if (attempt.outcome === "delivered") return;
  throw new UserError(
    `${settings.url.host} did not take a test: ${attempt.why}. Nothing was changed.\n${attempt.remedy}`,
  );
}

/**
 * Makes an ntfy topic for the gateway on this machine, or finds the one that it has, and sends a test to it. A running
 * gateway uses it at once.
 */
export async function setUpPhone(env: Environment, options: { server?: string; renew: boolean }): Promise<PhoneTopic> {
  const settings = readSettings(env);
  const server = options.server === undefined ? undefined : serverAt(options.server);
  if (!existsSync(databaseFile(settings.home)))
    throw new UserError(
      `no gateway keeps its data in ${settings.home}.\nRun this on the gateway's machine, as its user, once it has been started.`,
    );
  const webhook = readWebhookSettings(new SettingsReader(env));
  if (webhook.url && (webhook.format !== "ntfy" || server || options.renew))
    throw new UserError(
      "AGENTBEACON_WEBHOOK_URL is set, and a gateway has one webhook.\nTo use this command, remove that setting and restart the gateway.",
    );

  const dashboard = addressForPhone(settings);
  const database = openDatabase(settings.home);
  try {
    const { url, isNew } = webhook.url
      ? { url: webhook.url, isNew: false }
      : chooseTopic(database, server, options.renew);
    // The header is saved with the topic, since this shell may have a setting that the gateway lacks.
    const saved = loadKept(database, "phone");
    const isSameServer = saved && new URL(saved.url).origin === url.origin;
    const authorization = webhook.authorization ?? (isSameServer ? saved.authorization : null);
    await sendTest({ ...webhook, url, authorization, format: "ntfy" }, dashboard);
    if (!webhook.url) {
      database.write(() => saveKept(database, "phone", { url: url.href, authorization, testedAt: Date.now() }));
      announceTokenChange(settings.home);
    }
    const shown = url.origin + url.pathname.replace(/\/+$/, "");
    const cut = shown.lastIndexOf("/");
    const atHomeOnly = dashboard !== null && !settings.publicUrl;
    return { url: shown, server: shown.slice(0, cut), topic: shown.slice(cut + 1), isNew, dashboard, atHomeOnly };
  } finally {
    database.close();
  }
}
