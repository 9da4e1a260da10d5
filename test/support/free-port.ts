import { once } from "node:events";
import { createServer } from "node:net";

// Below the range that the system hands out, so that nothing else takes a port while a gateway restarts. And above 10080,
// the last of the ports that `fetch` and browsers refuse: https://fetch.spec.whatwg.org/#port-blocking
const FIRST = 10_100;
const WORKERS = 10;
const PORTS_A_WORKER = 2200;

// A port stays unbound for a while after it is drawn. So each test worker has its own range, and goes through it in turn.
const own = FIRST + (Number(process.env.VITEST_POOL_ID ?? 0) % WORKERS) * PORTS_A_WORKER;
let drawn = Math.floor(Math.random() * PORTS_A_WORKER);

export async function freePort(): Promise<number> {
  const port = own + (drawn++ % PORTS_A_WORKER);
  const server = createServer().listen(port, "127.0.0.1");
  const free = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  return free ? port : freePort();
}
