import { once } from "node:events";
import { createServer } from "node:net";

/**
 * Below the range that the system hands out, so that nothing else takes it while a gateway restarts. And above 10080,
 * the last of the ports that `fetch` and browsers refuse: https://fetch.spec.whatwg.org/#port-blocking
 */
export async function freePort(): Promise<number> {
  const port = 10_100 + Math.floor(Math.random() * 22_000);
  const server = createServer().listen(port, "127.0.0.1");
  const free = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  return free ? port : freePort();
}
