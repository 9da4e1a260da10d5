import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { Aedes } from "aedes";
import { describe, expect, test } from "vitest";
import { freePort } from "../../../../../test/support/free-port.ts";
import { upstreamProvider } from "../../../../src/providers/mqtt/upstream/index.ts";
import { makeCertificate } from "../../hue/certificates.ts";
import { eventually, ScriptedFeed, warningLog } from "../../scripted-feed.ts";
import { startMosquitto } from "./mosquitto.ts";

const NAME = "AGENTBEACON_MQTT_UPSTREAM";
const CONFIG = "homeassistant/device/agentbeacon/config";

function provider(feed, url, settings = {}) {
  const { log, warnings } = warningLog();
  const env = Object.fromEntries(Object.entries(settings).map(([suffix, value]) => [`${NAME}_${suffix}`, value]));
  return { warnings, ...upstreamProvider({ feed, env: url ? { ...env, [NAME]: url } : env, log }) };
}

async function mirror({ onTestFinished }, ...options) {
  const upstream = provider(...options);
  onTestFinished(() => upstream.stop());
  await upstream.start();
  return upstream;
}

const holdsTheBoard = (broker, feed) =>
  eventually(async () => {
    const topics = await broker.retained();
    const sessions = Object.entries(topics).filter(([topic]) => topic.startsWith(TOPICS.sessionPrefix));
    expect(sessions.length).toBe(feed.sessions().length);
    expect(Object.fromEntries(sessions)).toEqual(
      Object.fromEntries(feed.sessions().map((session) => [sessionTopic(session.key), session])),
    );
    expect([topics[TOPICS.summary], topics[TOPICS.gateway]?.online]).toEqual([feed.summary(), true]);
  });

/** A second listener, with TLS, a password and an access list. */
async function guardedMosquitto(context, acl) {
  const port = await freePort();
  const authority = makeCertificate("home");
  const { cert, key } = makeCertificate("broker", authority, "IP:127.0.0.1");
  const broker = await startMosquitto(context, async (folder) => {
    for (const [name, text] of Object.entries({ ca: authority.cert, cert, key, acl }))
      writeFileSync(join(folder, name), text);
    execFileSync("mosquitto_passwd", ["-c", "-b", join(folder, "passwords"), "beacon", "p@ss/word"]);
    const files = { certfile: "cert", keyfile: "key", password_file: "passwords", acl_file: "acl" };
    return [
      `listener ${port} 127.0.0.1`,
      ...Object.entries(files).map(([option, name]) => `${option} ${join(folder, name)}`),
    ];
  });
  return { broker, url: `mqtts://beacon:p%40ss%2Fword@127.0.0.1:${port}`, CA: join(broker.folder, "ca") };
}

describe.concurrent("the user's own broker", () => {
  test("stopped, killed and started during a burst, ends with exactly the current sessions", async (context) => {
    const [broker, feed] = [await startMosquitto(context), new ScriptedFeed()];
    const upstream = await mirror(context, feed, broker.url);
    let [bursting, sent] = [true, 0];
    const burst = (async () => {
      for (; bursting; sent++) {
        feed.set(`s${sent}`, "working");
        if (sent >= 50) feed.set(`s${sent - 50}`, "needs_attention", { message: `修复 🚀 ${sent}` });
        if (sent >= 100) feed.remove(`s${sent - 100}`);
        if (sent % 5 === 0) await sleep(5);
      }
    })();
    // After the kill, Mosquitto goes back to what it saved at the stop: sessions that were cleared since.
    for (const signal of ["SIGTERM", "SIGKILL"]) {
      await eventually(() => expect(upstream.health().state).toBe("ok"));
      const goal = sent + 200;
      await eventually(() => expect(sent).toBeGreaterThan(goal));
      await broker.stop(signal);
      await eventually(() => expect(upstream.health()).toMatchObject({ state: "failing", remedy: expect.any(String) }));
      await broker.start();
    }
    await eventually(() => expect(upstream.health().state).toBe("ok"));
    bursting = false;
    await burst;
    await holdsTheBoard(broker, feed);
    expect(upstream.warnings).toHaveLength(1);
  });

  test("is rid of 1,500 sessions that left while the gateway was down, and keeps what is not ours", async (context) => {
    const [broker, old, feed] = [await startMosquitto(context), new ScriptedFeed(), new ScriptedFeed()];
    for (let n = 0; n < 1500; n++) old.set(`old${n}`, "working");
    const first = await mirror(context, old, broker.url);
    await holdsTheBoard(broker, old);
    await first.stop();
    expect((await broker.retained())[TOPICS.gateway].online).toBe(false);
    await broker.publish("garden/temperature", "21", "-r");
    feed.set("old7", "failed");
    await mirror(context, feed, broker.url);
    await holdsTheBoard(broker, feed);
    expect((await broker.retained())["garden/temperature"]).toBe(21);
  });

  test("cannot acknowledge unless commands are on, and never by a retained or a malformed one", async (context) => {
    const [broker, feed] = [await startMosquitto(context), new ScriptedFeed()];
    const deaf = await mirror(context, feed, broker.url);
    await holdsTheBoard(broker, feed);
    await broker.publish(TOPICS.ack, '{"key":"while off"}');
    await broker.publish(TOPICS.ack, '{"key":"retained before"}', "-r");
    await deaf.stop();
    const { warnings } = await mirror(context, feed, broker.url, { COMMANDS: "on" });
    await holdsTheBoard(broker, feed);
    await broker.publish(TOPICS.ack, '{"key":"retained now"}', "-r");
    await broker.publish(TOPICS.ack, "all");
    const { command_topic, payload_press } = (await broker.retained())[CONFIG].components.acknowledge;
    await broker.publish(command_topic, payload_press);
    await eventually(() => expect(feed.acknowledged).toEqual([{ all: true }]));
    expect(warnings).toEqual([/retained/, /retained/, /JSON/].map((why) => expect.stringMatching(why)));
  });

  test("gives Home Assistant its entities again when it restarts, and nothing of a session that left", async (context) => {
    const [broker, feed] = [await startMosquitto(context), new ScriptedFeed()];
    feed.set("s1", "working");
    await mirror(context, feed, broker.url);
    await holdsTheBoard(broker, feed);
    const config = (await broker.retained())[CONFIG];
    const readings = async () => {
      const topics = await broker.retained();
      const sensors = Object.entries(config.components).filter(([, { value_template }]) => value_template);
      const read = ({ state_topic, value_template }) =>
        /^{{ value_json\.([\w.]+) }}$/
          .exec(value_template)[1]
          .split(".")
          .reduce((value, field) => value[field], topics[state_topic]);
      return Object.fromEntries(sensors.map(([id, sensor]) => [id, read(sensor)]));
    };
    const { heard } = await broker.listen([CONFIG, config.components.alert.state_topic, TOPICS.alerts]);
    const live = () => heard.filter(({ retain }) => !retain).map(({ payload }) => JSON.parse(payload));

    feed.alert(
      feed.set("s2", "needs_attention", {
        title: "Fix it",
        project: "shop",
        branch: "cart",
        message: "修复 🚀\n".repeat(100),
      }),
    );
    await eventually(async () =>
      expect(await readings()).toMatchObject({
        status: "needs_attention",
        needs_attention: "ON",
        needs_attention_count: 1,
        working_count: 1,
      }),
    );
    const { most_urgent } = await readings();
    expect(most_urgent).toMatch(/^Fix it · codex needs you · shop · cart on MB16: (修复 🚀 )+.*…$/u);
    expect([...most_urgent].length).toBeLessThanOrEqual(255);
    await eventually(() =>
      expect(live()).toMatchObject([
        { type: "needs_attention" },
        { event_type: "needs_attention", key: "MB16:codex:s2", name: "Fix it" },
      ]),
    );

    feed.remove("s1");
    feed.remove("s2");
    await broker.publish("homeassistant/status", "online");
    await eventually(() => expect(live().at(-1)).toEqual(config));
    await holdsTheBoard(broker, feed);
    await eventually(async () =>
      expect(await readings()).toMatchObject({
        status: "idle",
        needs_attention: "OFF",
        most_urgent: "Nothing to show",
      }),
    );
    expect(config.components.status.options).toContain("idle");
    expect(config.components).not.toHaveProperty("acknowledge");
    expect(live().at(-2).components.acknowledge).toEqual({ platform: "button" });
  });

  test("is reached over TLS with a password; a wrong one or an unknown authority is named, without the secret", async (context) => {
    const { broker, url, CA } = await guardedMosquitto(context, "user beacon\ntopic readwrite #\n");
    const feed = new ScriptedFeed();
    feed.set("s1", "failed");
    for (const [settings, said] of [
      [{}, /TLS .* failed.*UPSTREAM_CA/],
      [{ CA, PASSWORD: "wrong" }, /refused the user name or the password.*UPSTREAM_PASSWORD/],
    ]) {
      const refused = await mirror(context, feed, url, settings);
      await eventually(() => expect(refused.warnings).toEqual([expect.stringMatching(said)]));
      expect(JSON.stringify([refused.warnings, refused.health()])).not.toMatch(/p%40ss|p@ss|wrong/);
      await refused.stop();
    }
    await mirror(context, feed, url, { CA, DISCOVERY: "off" });
    await holdsTheBoard(broker, feed);
    expect(Object.keys(await broker.retained()).join()).not.toMatch(/home-?assistant/);
  });

  test("that refuses a topic shows as failing, and is filled in once it allows it", async (context) => {
    const { broker, url, CA } = await guardedMosquitto(context, `user beacon\ntopic readwrite ${TOPICS.gateway}\n`);
    const feed = new ScriptedFeed();
    feed.set("s1", "failed");
    const upstream = await mirror(context, feed, url, { CA });
    await eventually(() =>
      expect(upstream.health()).toMatchObject({ state: "failing", detail: expect.stringMatching(/Not authorized/) }),
    );
    writeFileSync(join(broker.folder, "acl"), "user beacon\ntopic readwrite #\n");
    broker.signal("SIGHUP");
    await eventually(async () => {
      feed.beat();
      await sleep(200);
      expect(upstream.health().state).toBe("ok");
    });
    await holdsTheBoard(broker, feed);
    expect(upstream.warnings).toHaveLength(1);
  });

  test("that is frozen does not hold up the gateway's stop", async (context) => {
    const [broker, feed] = [await startMosquitto(context), new ScriptedFeed()];
    const upstream = await mirror(context, feed, broker.url);
    await holdsTheBoard(broker, feed);
    broker.signal("SIGSTOP");
    for (let n = 0; n < 100; n++) feed.set("s1", "working");
    await upstream.stop();
    broker.signal("SIGCONT");
    await eventually(async () => expect((await broker.retained())[TOPICS.gateway].online).toBe(false));
  });

  test("that speaks only MQTT 3.1.1 gets the board too", async (context) => {
    const [aedes, feed, topics] = [await Aedes.createBroker(), new ScriptedFeed(), []];
    const server = createServer(aedes.handle).listen(0, "127.0.0.1");
    context.onTestFinished(() => aedes.close(() => server.close()));
    await once(server, "listening");
    aedes.on("publish", ({ topic }) => topics.push(topic));
    feed.set("s1", "failed");
    const { warnings } = await mirror(context, feed, `mqtt://127.0.0.1:${server.address().port}`);
    await eventually(() =>
      expect(topics).toEqual(expect.arrayContaining([sessionTopic("MB16:codex:s1"), TOPICS.gateway])),
    );
    expect(warnings).toEqual([]);
  });
});

test("with no broker set, the mirror is off", () => {
  expect(provider(new ScriptedFeed()).health().state).toBe("off");
});

test.each([
  ["127.0.0.1:1883", {}, `${NAME} must be a URL`],
  ["http://me:hunter2@127.0.0.1", {}, `${NAME} must be a URL`],
  ["mqtt://me:12/hunter2@127.0.0.1", {}, `${NAME}_PASSWORD instead`],
  ["mqtt://me:hunter2%@127.0.0.1", {}, `${NAME}_PASSWORD instead`],
  ["mqtt://127.0.0.1", { PASSWORD: "hunter2" }, `${NAME}_USERNAME`],
  ["mqtts://127.0.0.1", { CA: "no-such.pem" }, `${NAME}_CA: there is no file`],
  ["mqtt://127.0.0.1", { COMMANDS: "maybe" }, `${NAME}_COMMANDS`],
  ["mqtt://127.0.0.1", { COMAND: "on" }, `${NAME}_COMAND is not a setting`],
  ["mqtt://127.0.0.1", { DISCOVERY_PREFIX: "ha/#" }, `${NAME}_DISCOVERY_PREFIX`],
])("%s with %o is refused by the setting's name", (url, settings, said) => {
  expect(() => provider(new ScriptedFeed(), url, settings)).toThrow(said);
  expect(() => provider(new ScriptedFeed(), url, settings)).not.toThrow("hunter2");
});
