import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** The most that all our hooks may add to a tool call, as a multiple of one `curl` hook. */
export const MOST_CURL_HOOKS = 2;

/** The yardstick: a hook that posts its input with `curl`, to a server on this machine that answers at once. */
export async function withCurlHook<T>(
  use: (hook: { command: string; url: string; posts(): number }) => Promise<T>,
): Promise<T> {
  let posts = 0;
  const server = createServer((request, response) => {
    posts++;
    request.resume().on("end", () => response.writeHead(204).end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    return await use({ command: `curl -sf --data-binary @- ${url}`, url, posts: () => posts });
  } finally {
    server.close();
  }
}
