import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

const token = (gateway, ...args) => cli(["token", ...args], { env: gateway.env });
const add = async (gateway, ...args) => JSON.parse((await token(gateway, "add", ...args, "--json")).stdout).token;
const report = (gateway, token) => gateway.call("/events", { body: { status: "working" }, token });

test("a new token works at once, is printed as a connect line, and is stored only as a hash", async () => {
  const gateway = await startGateway();
  const { stdout } = await token(gateway, "add", "Mini");
  const [, url, secret] = /agentbeacon connect (\S+) --token (\S+)/.exec(stdout);
  expect(url).toBe(gateway.url);
  expect((await report(gateway, secret)).body.session.machine).toBe("Mini");
  expect((await token(gateway, "list")).stdout).toMatch(
    /^MB16 +machine +from AGENTBEACON_TOKENS +report .*\n.*\nMini +machine +made /,
  );
  for (const name of readdirSync(gateway.home).filter((file) => file.includes(".db"))) {
    expect(readFileSync(join(gateway.home, name)).includes(secret)).toBe(false);
  }
});

test("rotating a token keeps the machine's sessions, and ends the old secret", async () => {
  const gateway = await startGateway();
  const old = await add(gateway, "Mini");
  const { session } = (await report(gateway, old)).body;
  const fresh = await add(gateway, "Mini");
  expect((await report(gateway, old)).status).toBe(401);
  expect((await report(gateway, fresh)).body.session).toMatchObject({ key: session.key, episode: session.episode });
});

test("revoking a machine closes its connections and those of its viewers, and no others", async () => {
  const gateway = await startGateway();
  const mini = await add(gateway, "Mini");
  const desk = (await gateway.call("/api/v1/tokens", { body: { name: "desk" }, token: mini })).body.token;
  const logins = [
    { username: "Mini", password: mini },
    { username: "desk", password: desk },
    { username: "ha", password: await add(gateway, "ha", "--viewer") },
  ];
  const subscribers = await Promise.all(logins.map((login) => gateway.subscribe("#", login)));
  const stream = await fetch(`${gateway.url}/api/v1/stream`, { headers: { authorization: `Bearer ${desk}` } });
  const streamEnd = stream.text().catch(({ message }) => message);

  expect((await token(gateway, "revoke", "Mini")).stdout).toBe("Revoked Mini, desk.\n");
  await expect.poll(() => subscribers.map(({ client }) => client.connected)).toEqual([false, false, true]);
  expect(await streamEnd).toBe("terminated");
  expect((await gateway.call("/api/v1/sessions", { token: desk })).status).toBe(401);
});

test("a name that is wrong, unknown or set elsewhere gets a message", async () => {
  const gateway = await startGateway();
  expect(await token(gateway, "add", "my laptop")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("name: takes up to 63 letters"),
  });
  expect(await token(gateway, "revoke", "nobody")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no token nobody"),
  });
  expect(await token(gateway, "revoke", "MB16")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("AGENTBEACON_TOKENS"),
  });
});
