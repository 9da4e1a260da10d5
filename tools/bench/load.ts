import { Agent, request } from "node:http";
import { MACHINE } from "./gateway.ts";

const agent = new Agent({ keepAlive: true });

/** Resolves once the whole answer is in. */
export function post(url: string, body: unknown, headers: Record<string, string> = {}): Promise<void> {
  return new Promise((resolve, reject) => {
    const options = { method: "POST", agent, headers: { "content-type": "application/json", ...headers } };
    request(url, options, (response) => {
      if (response.statusCode === 200) response.resume().on("end", resolve);
      else reject(new Error(`${url} answered HTTP ${response.statusCode}`));
    })
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

export const AUTHORISED = { authorization: `Bearer ${MACHINE.token}` };

/** A report that changes its session's status at every step, so the gateway must store and publish each one. */
export function reportFor(session: number, step: number): object {
  return {
    status: step % 2 ? "completed" : "working",
    agent: "codex",
    sessionId: `s${session}`,
    project: "shop",
    message: `Step ${step}: ran the checkout tests and updated the changelog.`,
  };
}

/** Sends `total` messages from `clients` loops, each waiting for its answer. Returns how many went in a second. */
export async function flood(
  clients: number,
  total: number,
  send: (client: number, step: number) => Promise<unknown>,
): Promise<number> {
  const steps = Math.ceil(total / clients);
  const start = performance.now();
  await Promise.all(
    Array.from({ length: clients }, async (_, client) => {
      for (let step = 0; step < steps; step++) await send(client, step);
    }),
  );
  return (clients * steps * 1000) / (performance.now() - start);
}
