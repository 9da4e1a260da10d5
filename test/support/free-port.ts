import { once } from "node:events";
import { createServer } from "node:net";

/** Below the range that the system hands out, so that nothing else takes it while a gateway restarts. */
export async function freePort(): Promise<number> {
  const port = 10_000 + Math.floor(Math.random() * 22_000);
  const server = createServer().listen(port, "127.0.0.1");
  const free = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  return free ? port : freePort();
}
