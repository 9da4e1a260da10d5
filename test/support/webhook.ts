import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A webhook that records. Replace `answer` to make it fail: it gives a status, `[status, headers, body]`, "hang" or "drop". */
export async function startWebhook() {
  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const { method, url } = request;
        const received = { method, url, headers: request.headers, body, alert: body ? JSON.parse(body) : null };
        webhook.requests.push(received);
        const [status, headers, said] = [webhook.answer(received)].flat();
        if (status === "drop") response.destroy();
        if (typeof status !== "number") return;
        if (status < 300 && body) webhook.alerts.push(received.alert);
        response.writeHead(status, headers).end(said);
      },
      // The sender was killed half way.
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const webhook = {
    url: `http://127.0.0.1:${server.address().port}/alerts`,
    /** Every attempt, and the alerts that were taken. */
    requests: [],
    alerts: [],
    answer: (_received) => 204,
  };
  return webhook;
}
