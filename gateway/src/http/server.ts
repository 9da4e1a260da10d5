import { createServer, type IncomingMessage, type Server } from "node:http";
import type { Duplex } from "node:stream";
import { LIMITS } from "@agentbeacon/contract";
import { getRequestListener } from "@hono/node-server";
import { tlsOptions } from "../listen.ts";
import type { Settings } from "../settings.ts";
import type { App } from "./request.ts";

/** A connection has this long to send a whole request. */
const REQUEST_WITHIN_MS = 15_000;

/** Node's own check for slow requests polls, and would wake an idle gateway. Each connection has a timer instead. */
const NEVER_MS = 2 ** 31 - 1;

const WEBSOCKET_PATH = "/mqtt";

interface HttpParts {
  app: App;
  tls: Settings["tls"];
  /** Takes an MQTT connection that came as a WebSocket. */
  onMqtt(connection: Duplex, address: string | undefined): void;
}

async function upgradeToMqtt(
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
  { onMqtt }: HttpParts,
): Promise<void> {
  const { WebSocketServer, createWebSocketStream } = await import("ws");
  // A frame may hold several packets.
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: 4 * LIMITS.mqttPacketBytes });
  server.handleUpgrade(request, socket, head, (websocket) =>
    onMqtt(createWebSocketStream(websocket), request.socket.remoteAddress),
  );
}

export async function createHttpServer(parts: HttpParts): Promise<Server> {
  const { app, tls } = parts;
  const options = { connectionsCheckingInterval: NEVER_MS };
  const server = tls?.http
    ? (await import("node:https")).createServer({ ...options, ...tlsOptions(tls) })
    : createServer(options);
  const connections = new WeakMap<Duplex, { timer: NodeJS.Timeout; request: IncomingMessage | null }>();

  server.on(tls?.http ? "secureConnection" : "connection", (socket: Duplex) => {
    const timer = setTimeout(() => connections.get(socket)?.request?.complete || socket.destroy(), REQUEST_WITHIN_MS);
    connections.set(socket, { timer, request: null });
    socket.on("close", () => clearTimeout(timer));
  });
  const answer = getRequestListener(app.fetch);
  server.on("request", (request, response) => {
    const connection = connections.get(request.socket);
    if (connection) {
      connection.request = request;
      response.on("finish", () => {
        connection.request = null;
        connection.timer.refresh();
      });
    }
    void answer(request, response);
  });
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    if (request.url?.split("?")[0] !== WEBSOCKET_PATH) {
      socket.end(
        `HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\nOnly ${WEBSOCKET_PATH} takes an Upgrade header.\n`,
      );
      return;
    }
    clearTimeout(connections.get(socket)?.timer);
    void upgradeToMqtt(request, socket, head, parts);
  });
  return server;
}
