import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

export const THREAD = "thread-1";
const TURN = "turn-1";

/** Codex's daemon with one thread, on a Unix socket in this folder. A test may replace any of its `methods`. */
export async function startDaemon(folder: string) {
  const open = new Map();
  const subscribers = new Set();
  const sendTo = (clients, message) => [...clients].map((client) => client.send(JSON.stringify(message)));
  const notify = (method, params, emittedAtMs = Date.now()) =>
    sendTo(subscribers, { method, params: { threadId: THREAD, ...params }, emittedAtMs });
  let lastId = -1;

  const daemon = {
    status: { type: "idle" } as object,
    items: [],
    /** Every call and every reply to a request, in order. */
    heard: [],
    calls: () => daemon.heard.map(({ method }) => method),
    results: () => daemon.heard.filter(({ result }) => result).map(({ id, result }) => ({ id, ...result })),
    clients: () => sockets.clients.size,
    notify,
    methods: {
      initialize: () => ({}),
      "thread/read": () => ({ thread: { status: daemon.status } }),
      "thread/resume"(_params, client) {
        subscribers.add(client);
        setImmediate(() => [...open.values()].map((request) => sendTo([client], request)));
        return { cwd: "/shop", initialTurnsPage: { data: [{ items: daemon.items }] } };
      },
      "thread/unsubscribe": (_params, client) => ({ status: subscribers.delete(client) }),
      "thread/inject_items": () => ({}),
      "turn/start": () => ({}),
    } as Record<string, (params, client) => unknown>,
    setStatus(status) {
      daemon.status = status;
      sendTo(sockets.clients, { method: "thread/status/changed", params: { threadId: THREAD, status } });
    },
    /** Opens a dialog, and gives its request's id. */
    request(method, params) {
      const request = { id: ++lastId, method, params: { threadId: THREAD, turnId: TURN, ...params } };
      open.set(request.id, request);
      daemon.setStatus({ type: "active", activeFlags: ["waitingOnApproval"] });
      sendTo(subscribers, request);
      return request.id;
    },
    /** Closes a dialog as whoever answers first does. Its item then ends with `status`. */
    resolve(requestId, status, at?) {
      const request = open.get(requestId);
      if (!open.delete(requestId)) return;
      notify("serverRequest/resolved", { requestId }, at);
      notify("item/completed", { item: { id: request.params.itemId, status } });
    },
    onResult: ({ id, result }) => daemon.resolve(id, result.decision === "decline" ? "declined" : "completed"),
    hangUp: () => [...sockets.clients].map((client) => client.terminate()),
  };

  async function reply(client, { id, method, params }) {
    try {
      if (!daemon.methods[method]) throw new Error(`Invalid request: unknown variant \`${method}\``);
      sendTo([client], { id, result: await daemon.methods[method](params, client) });
    } catch ({ message }) {
      sendTo([client], { id, error: { code: -32600, message } });
    }
  }

  const server = createServer();
  const sockets = new WebSocketServer({ server }).on("connection", (client) => {
    client.on("close", () => subscribers.delete(client));
    client.on("message", async (data) => {
      const message = JSON.parse(String(data));
      daemon.heard.push(message);
      if (!message.method) daemon.onResult(message);
      else if ("id" in message) await reply(client, message);
    });
  });
  mkdirSync(join(folder, "app-server-control"), { recursive: true });
  await once(server.listen(join(folder, "app-server-control/app-server-control.sock")), "listening");
  onTestFinished(() => {
    daemon.hangUp();
    server.close();
  });
  return daemon;
}
