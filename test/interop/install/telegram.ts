import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };

/** What the person would read. It throws where the Bot API refuses: stray markup, broken text, or over 4,096 characters. */
function shown({ text, parse_mode }): string {
  if (parse_mode !== "HTML") throw new Error("this fake reads only HTML");
  const plain = text.replace(/<([bi])>([^<>]*)<\/\1>/g, "$2").replace(/<a href="[^"<>]*">([^<>]*)<\/a>/g, "$1");
  if (/[<>]|&(?!lt;|gt;|amp;)/.test(plain)) throw new Error("can't parse entities");
  const read = plain.replace(/&\w+;/g, (entity) => ENTITIES[entity]);
  if (!read.isWellFormed()) throw new Error("text must be encoded in UTF-8");
  if (read.length > 4096) throw new Error("message is too long");
  return read;
}

/** The Bot API's sendMessage, on loopback. While `down` it answers 502. */
export async function startTelegram() {
  const server = createServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const message = await json(request);
    telegram.attempts++;
    try {
      if (telegram.down) return answer(502, { ok: false, error_code: 502, description: "Bad Gateway" });
      if (request.url !== `/bot${telegram.token}/sendMessage`) throw new Error("no such bot or method");
      if (message.chat_id !== telegram.chat) throw new Error("chat not found");
      telegram.messages.push({ ...message, shown: shown(message) });
      answer(200, { ok: true, result: { message_id: telegram.messages.length } });
    } catch (error) {
      answer(400, { ok: false, error_code: 400, description: `Bad Request: ${error.message}` });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const telegram = {
    url: `http://127.0.0.1:${server.address().port}`,
    token: "1:dummy",
    chat: "42",
    messages: [],
    attempts: 0,
    down: false,
    stop: () => void server.close().closeAllConnections(),
  };
  return telegram;
}
