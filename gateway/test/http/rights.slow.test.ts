import { expect, test } from "vitest";
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

const CALLS = {
  report: ["/events", { status: "working" }],
  view: ["/api/v1/sessions"],
  acknowledge: ["/api/v1/ack", { all: true }],
  history: ["/api/v1/events"],
  metrics: ["/metrics"],
  manage: ["/api/v1/login-links", {}],
  answer: ["/api/v1/asks/none"],
};

async function startWithTokens() {
  const gateway = await startGateway();
  const token = (...words) => cli(["token", ...words], { env: gateway.env });
  const add = async (...words) => JSON.parse((await token("add", ...words, "--json")).stdout).token;
  /** The rights that the routes really grant. */
  async function granted(token, headers = {}) {
    const may = [];
    for (const [right, [path, body]] of Object.entries(CALLS))
      if (![401, 403].includes((await gateway.call(path, { body, token, headers })).status)) may.push(right);
    return may.join(" ");
  }
  return { gateway, token, add, granted };
}

test("each kind of token has the rights that `token list` shows, and no other", async () => {
  const { gateway, token, add, granted } = await startWithTokens();
  const kinds = {
    laptop: ["", "report view acknowledge history metrics manage"],
    ci: ["--report-only", "report"],
    desk: ["--viewer", "view acknowledge"],
    prometheus: ["--viewer --read-only", "view metrics"],
    archive: ["--viewer --read-only --history", "view history metrics"],
    phone: ["--viewer --answer", "view acknowledge answer"],
  };
  const secrets = {};
  for (const [name, [flags, rights]] of Object.entries(kinds)) {
    secrets[name] = await add(name, ...flags.split(" ").filter(Boolean));
    expect([name, await granted(secrets[name])]).toEqual([name, rights]);
  }
  const { stdout } = await token("list");
  for (const [name, [, rights]] of Object.entries(kinds))
    expect(stdout).toMatch(new RegExp(`^${name} .*  ${rights}$`, "m"));

  const loginOf = (username) => ({ username, password: secrets[username] });
  await expect(gateway.subscribe("#", loginOf("ci"))).rejects.toThrow("Not authorized");
  await gateway.report({ status: "needs_attention", sessionId: "asks" });
  const { client } = await gateway.subscribe("#", loginOf("prometheus"));
  await client.publishAsync("agentbeacon/v1/commands/ack", '{"all":true}', { qos: 1 });
  expect((await gateway.sessions())[0]).toMatchObject({ sessionId: "asks", acknowledged: false });
  expect((await gateway.call("/api/v1/alerts/any/retry", { body: {}, token: secrets.archive })).status).toBe(403);
});

test("a report-only token is enough to connect, to run a job and to pass doctor", async () => {
  const { gateway, add } = await startWithTokens();
  const env = { AGENTBEACON_TOKEN: await add("ci", "--report-only") };
  const run = (...words) => gateway.cli(words, { env });
  expect(await run("connect", gateway.url, "--token", env.AGENTBEACON_TOKEN, "--yes")).toMatchObject({ code: 0 });
  expect(await run("run", "--", "/bin/true")).toMatchObject({ code: 0, stderr: "" });
  expect(await gateway.sessions()).toMatchObject([{ machine: "ci", status: "completed" }]);
  expect(await run("doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("may only report") });
});

test("replacing a machine's token names the viewers that it made, and can revoke them", async () => {
  const { gateway, token, add, granted } = await startWithTokens();
  const minted = await gateway.call("/api/v1/tokens", { body: { name: "desk" }, token: await add("laptop") });
  expect((await token("add", "laptop")).stdout).toContain("The viewers that laptop made still work: desk.");
  expect(await granted(minted.body.token)).toBe("view acknowledge");
  expect((await token("add", "laptop", "--revoke-viewers")).stdout).toContain("are revoked: desk.");
  await expect
    .poll(async () => (await gateway.call("/api/v1/sessions", { token: minted.body.token })).status)
    .toBe(401);
});

test("a machine cannot replace a viewer of its own that has since been given the right to answer", async () => {
  const { gateway, add } = await startWithTokens();
  const mint = async () => (await gateway.call("/api/v1/tokens", { body: { name: "phone" } })).status;
  expect(await mint()).toBe(201);
  await add("phone", "--viewer", "--answer");
  expect(await mint()).toBe(409);
});

test("`open --answer` on the gateway's machine logs one browser in with the right", async () => {
  const { gateway, granted } = await startWithTokens();
  const { url } = JSON.parse(
    (await cli(["open", "--answer", "--name", "phone", "--json"], { env: gateway.env })).stdout,
  );
  expect(url).toContain(`${gateway.url}/#/login/`);
  const login = () => gateway.call("/api/v1/login", { body: { code: url.split("/").at(-1) }, token: null });
  const { headers, body } = await login();
  expect(body.viewer).toMatchObject({ name: "phone", rights: expect.arrayContaining(["answer"]) });
  const cookie = headers.get("set-cookie").split(";")[0];
  expect(await granted(null, { cookie })).toBe("view acknowledge history metrics answer");
  expect(await granted(null, { cookie, origin: "https://elsewhere.example" })).toBe("");
  expect((await login()).status).toBe(401);
});
