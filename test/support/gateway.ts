import { once } from "node:events";
import mqtt from "mqtt";
import { onTestFinished } from "vitest";
import { cli, scratchFolder, startCli } from "./cli.ts";
import { freePort } from "./free-port.ts";
import { startWebhook } from "./webhook.ts";
import { prefixed } from "./world.ts";

export const TOKENS = { MB16: "secret-of-the-laptop", Studio: "secret-of-the-studio" };

/**
 * The built gateway as a process of its own, on 127.0.0.1, with a recording webhook, until the test ends.
 * It is started as `npm start` starts it, with `--init`, which opens the database once more than `serve` alone.
 * Settings go by their names without the prefix. Nothing is held back for the desk, unless they say so.
 */
export async function startGateway(settings = {}, { home = scratchFolder(), before = [] } = {}) {
  const webhook = await startWebhook();
  const [httpPort, mqttPort] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${httpPort}`;
  const env = prefixed({
    HOME: home,
    HOST: "127.0.0.1",
    HTTP_PORT: httpPort,
    MQTT_PORT: mqttPort,
    TOKENS: Object.entries(TOKENS).map((entry) => entry.join(":")),
    WEBHOOK_URL: webhook.url,
    HOLD: 0,
    DESK_WINDOW: 0,
    ...settings,
  });
  const workHomes = {};

  const gateway = {
    url,
    httpPort,
    mqttPort,
    home,
    /** What `serve`, `token` and `backup` run with. */
    env,
    token: TOKENS.MB16,
    mqttUrl: `mqtt://MB16:${TOKENS.MB16}@127.0.0.1:${mqttPort}`,
    webhook,
    /** The running `serve`, as `startCli` gives it. Its log is `stderr`. */
    process: null,
    /** Starts it again, on the same ports and data. */
    async start(changed = {}) {
      const running = startCli(["serve", "--init", "--json"], { env: { ...env, ...prefixed(changed) }, before });
      gateway.process = running;
      await Promise.race([once(running.child.stdout, "data"), running.ended]);
      if (!running.stdout) throw new Error(`the gateway did not start:\n${running.stderr}`);
    },
    stop(signal = "SIGTERM") {
      gateway.process.child.kill(signal);
      return gateway.process.ended;
    },
    /** `{ status, headers, body }`. With a body it is a POST; a text body is sent as it is. */
    async call(
      path,
      { body = undefined, token = TOKENS.MB16, headers = {}, method = body === undefined ? "GET" : "POST" } = {},
    ) {
      const response = await fetch(url + path, {
        method,
        headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }), ...headers },
        body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      });
      const isJson = response.headers.get("content-type")?.includes("json");
      return {
        status: response.status,
        headers: response.headers,
        body: await (isJson ? response.json() : response.text()),
      };
    },
    async report(report, machine = "MB16") {
      const { status, body } = await gateway.call("/events", { body: report, token: TOKENS[machine] });
      if (status >= 300) throw new Error(body.error.message);
      return body;
    },
    sessions: async () => (await gateway.call("/api/v1/sessions")).body.sessions,
    /** Oldest first. */
    history: async (query = {}) =>
      (await gateway.call(`/api/v1/events?${new URLSearchParams({ limit: 500, ...query })}`)).body.events.reverse(),
    /** The environment of a work machine that is connected to this gateway, with a home of its own. */
    machineEnv(machine = "MB16") {
      workHomes[machine] ??= scratchFolder();
      const own = { HOME: workHomes[machine], URL: url, TOKEN: TOKENS[machine], PRESENCE: 0, DESKTOP_NOTIFICATIONS: 0 };
      return { HOME: workHomes[machine], ...prefixed(own) };
    },
    /** Runs a command on that work machine. */
    cli: (args, options = {}) => cli(args, { ...options, env: { ...gateway.machineEnv(), ...options.env } }),
    /** An MQTT client that records: `messages` in order, and `latest` by topic. An empty payload is null. */
    async subscribe(filter = "#", options = {}) {
      const credentials = { username: "MB16", password: TOKENS.MB16 };
      const client = await mqtt.connectAsync(
        `mqtt://127.0.0.1:${mqttPort}`,
        { ...credentials, reconnectPeriod: 0, ...options },
        false,
      );
      onTestFinished(() => void client.end(true));
      const subscriber = { client, messages: [], latest: new Map(), errors: [] };
      client.on("error", (error) => subscriber.errors.push(error));
      client.on("message", (topic, bytes, { retain }) => {
        const payload = bytes.length > 0 ? JSON.parse(bytes) : null;
        subscriber.messages.push({ topic, payload, retain, bytes: bytes.length });
        subscriber.latest.set(topic, payload);
      });
      await client.subscribeAsync(filter, { qos: 1 });
      return subscriber;
    },
  };
  await gateway.start();
  return gateway;
}
