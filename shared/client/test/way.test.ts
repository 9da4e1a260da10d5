import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { callGateway } from "../src/call.ts";
import { proxyFor } from "../src/proxy.ts";

const PROXY = "http://proxy:3128/";
const ALL = { HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY };

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections?.());
  return `127.0.0.1:${server.address().port}`;
}

test.each([
  ["https://beacon.example.com", { HTTPS_PROXY: PROXY }, PROXY],
  ["https://beacon.example.com", { HTTP_PROXY: PROXY }, undefined],
  ["http://pi.test:8787", { HTTPS_PROXY: PROXY }, undefined],
  ["http://pi.test:8787", { http_proxy: PROXY, HTTP_PROXY: "http://other" }, PROXY],
  ["https://pi.local", { HTTPS_PROXY: "proxy:3128" }, PROXY],
  ["https://pi.local", { HTTPS_PROXY: `${PROXY} ` }, PROXY],
  ["https://pi.local", { HTTPS_PROXY: "https://proxy:3128" }, "https://proxy:3128/"],
  ["https://pi.local", { HTTPS_PROXY: "", ALL_PROXY: "socks5://proxy:1080" }, "socks5://proxy:1080"],
  ["https://beacon.example.com", { ...ALL, NO_PROXY: "*" }, undefined],
  ["https://beacon.example.com", { ...ALL, NO_PROXY: "a.org, Example.com" }, undefined],
  ["https://beacon.example.com", { ...ALL, no_proxy: ".example.com" }, undefined],
  ["https://beacon.example.com", { ...ALL, NO_PROXY: "ample.com," }, PROXY],
  ["http://pi.test:8787", { ...ALL, NO_PROXY: "*.test" }, undefined],
  ["http://pi.test:8787", { ...ALL, NO_PROXY: "pi.test:8787" }, undefined],
  ["http://pi.test:8787", { ...ALL, NO_PROXY: "pi.test:80" }, PROXY],
  ["https://192.168.1.20:8787", { ...ALL, NO_PROXY: "fd00::/8,192.168.0.0/16" }, undefined],
  ["https://192.168.1.20:8787", { ...ALL, NO_PROXY: "10.0.0.0/8,192.168.1.2,192.168.0.0/99" }, PROXY],
  ["https://[fd00::2]:8787", { ...ALL, NO_PROXY: "fd00::2" }, undefined],
  ["http://pi.local:8787", ALL, undefined],
  ["http://raspberrypi:8787", ALL, undefined],
  ["http://192.168.1.20:8787", ALL, undefined],
  ["http://localhost:8787", ALL, undefined],
  ["http://127.0.1.1:8787", ALL, undefined],
  ["http://[::1]:8787", ALL, undefined],
])("%s with %j goes through %s", (url, variables, proxy) => {
  expect(proxyFor(new URL(url), variables)?.href).toBe(proxy);
});

test.each([
  "http://me:hunter#2@proxy:3128",
  "http://me:22/hunter@proxy",
  "ftp://me:hunter@proxy",
  "http://me:hunter@",
  "http://me:hunter%@proxy",
])("the proxy %s gets a message that does not quote it", (HTTPS_PROXY) => {
  const choose = () => proxyFor(new URL("https://pi.local"), { HTTPS_PROXY });
  expect(choose).toThrow(/^(?!.*hunter).*Mend HTTPS_PROXY/s);
});

test.each([
  ["http", "http"],
  ["https", "http"],
  ["https", "socks5h"],
])("a call by %s ends in time when its %s proxy never answers", async (scheme, kind) => {
  const server = createServer();
  const ALL_PROXY = `${kind}://${await listen(server)}`;
  const stop = new AbortController();
  const target = { url: `${scheme}://pi.test`, proxyVariables: { ALL_PROXY } };
  const calling = callGateway(target, "/", { signal: stop.signal }).catch(({ message }) => message);
  const [socket] = await once(server, "connection");
  await once(socket, "data");
  stop.abort();
  onTestFinished(() => void socket.destroy());
  expect(await calling).toContain(`through the proxy ${ALL_PROXY} (no answer in time)`);
});

test("a call names the program and its version, unless a header says otherwise", async () => {
  const echo = createHttpServer(({ headers }, response) => response.end(JSON.stringify(headers["user-agent"])));
  const url = `http://${await listen(echo)}`;
  expect(await callGateway({ url }, "/")).toBe(`agentbeacon/${manifest.version}`);
  expect(await callGateway({ url, headers: { "User-Agent": "mine" } }, "/")).toBe("mine");
});
