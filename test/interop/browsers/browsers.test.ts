import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { makeCertificate } from "../../../gateway/test/providers/hue/certificates.ts";
import { freePort } from "../../support/free-port.ts";
import { startGateway } from "../../support/gateway.ts";
import { type Browser, startFirefox, startWebKit } from "./drivers.ts";

/** Ends TLS, as a tunnel does. Gives the cookies that the gateway sets through it. */
async function startHttpsProxy(port: number, gatewayUrl: string): Promise<string[]> {
  const cookies = [];
  const server = createServer(makeCertificate("proxy", undefined, "IP:127.0.0.1"), (incoming, outgoing) => {
    const onward = request(gatewayUrl + incoming.url, { method: incoming.method, headers: incoming.headers });
    onward.on("response", (answer) => {
      cookies.push(...(answer.headers["set-cookie"] ?? []));
      pipeline(answer, outgoing.writeHead(answer.statusCode, answer.headers), () => onward.destroy());
    });
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return cookies;
}

async function useTheBoard(browser: Browser, gateway, address: string): Promise<void> {
  const see = (text: string) => expect.poll(() => browser.evaluate("document.body.innerText")).toContain(text);
  async function press(name: string): Promise<void> {
    const box = `[...document.querySelectorAll("button[aria-disabled=false]")]
      .find((button) => button.innerText.trim() === "${name}")?.getBoundingClientRect().toJSON() ?? null`;
    await expect.poll(() => browser.evaluate(box)).not.toBe(null);
    const { x, y } = await browser.evaluate(box);
    await browser.click(Math.round(x + 10), Math.round(y + 10));
  }
  const acknowledged = async () => (await gateway.sessions())[0].acknowledged;

  const { url } = JSON.parse((await gateway.cli(["open", "--json"])).stdout);
  await browser.go(address + new URL(url).hash);
  await press("Log in this browser");
  await see("Nothing is running");

  await gateway.report({ task: "Migrate", status: "needs_attention", message: "Run it now?" });
  await see("Run it now?");
  await press("Acknowledge");
  await see("Acknowledged: Migrate");
  await expect.poll(acknowledged).toBe(true);

  // Leaving the page within the time to undo must not lose the acknowledgement.
  await browser.go(`${address}#/glance`);
  await gateway.report({ task: "Migrate", status: "needs_attention", message: "And the backup?" });
  await see("And the backup?");
  await press("Acknowledge");
  await see("Nothing needs you");
  await browser.go("about:blank");
  await expect.poll(acknowledged).toBe(true);
}

test("Firefox logs in through an HTTPS proxy, sees a live change and acknowledges it", async () => {
  const port = await freePort();
  const address = `https://127.0.0.1:${port}/`;
  const gateway = await startGateway({ PUBLIC_URL: address });
  const cookies = await startHttpsProxy(port, gateway.url);
  await useTheBoard(await startFirefox(), gateway, address);
  expect(cookies.length).toBeGreaterThan(0);
  expect(cookies.filter((cookie) => !cookie.includes("; Secure"))).toEqual([]);
});

test("WebKitGTK logs in, sees a live change and acknowledges it", async () => {
  const gateway = await startGateway();
  await useTheBoard(await startWebKit(), gateway, `${gateway.url}/`);
});
