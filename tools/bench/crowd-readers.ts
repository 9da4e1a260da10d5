import { get } from "node:http";
import { connect } from "node:net";
import type { Readable } from "node:stream";
import { TOPICS } from "@agentbeacon/contract";

// A crowd of readers, in a process of its own so that it does not delay the reports that are being timed. They parse
// next to nothing: 200 real clients on one core would be the slowest part, and spare the gateway.

export interface Crowd {
  kind: "pages" | "lists" | "subscribers";
  http: string;
  mqtt: string;
  readers: number;
  /** This many of the readers never read. */
  frozen: number;
}

const { kind, http, mqtt, readers, frozen }: Crowd = JSON.parse(process.argv[2] ?? "");
const { username, password, hostname, port } = new URL(mqtt);

/** Each resolves to the bytes that were read, once the whole board is in. */
function overHttp(path: string, reads: boolean): Promise<number> {
  return new Promise((resolve, reject) => {
    get(http + path, { agent: false, headers: { authorization: `Bearer ${password}` } }, (response: Readable) => {
      if (!reads) return void response.on("error", reject);
      let [bytes, newlines] = [0, 0];
      response.on("error", reject).on("end", () => resolve(bytes));
      response.on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) newlines++;
        // The fourth line is the board's.
        if (newlines >= 4) resolve(bytes);
      });
    }).on("error", reject);
  });
}

const text = (value: string): number[] => [0, value.length, ...Buffer.from(value)];
const packet = (type: number, body: number[]): Buffer => Buffer.from([type, body.length, ...body]);

/** Subscribes to everything at QoS 1, and acknowledges each message. */
function overMqtt(id: number, reads: boolean): Promise<number> {
  return new Promise((resolve, reject) => {
    const socket = connect(Number(port), hostname).on("error", reject);
    socket.write(packet(0x10, [...text("MQTT"), 4, 0xc2, 0, 0, ...[`r${id}`, username, password].flatMap(text)]));
    socket.write(packet(0x82, [0, 1, ...text("#"), 1]));
    if (!reads) return;
    let [bytes, rest] = [0, Buffer.alloc(0)];
    socket.on("close", () => reject(new Error("a subscriber was disconnected")));
    socket.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      const all = Buffer.concat([rest, chunk]);
      const acks: number[] = [];
      let at = 0;
      while (at + 3 <= all.length) {
        const isLong = all.readUInt8(at + 1) > 127;
        const body = at + (isLong ? 3 : 2);
        const end = body + (all.readUInt8(at + 1) & 127) + (isLong ? all.readUInt8(at + 2) << 7 : 0);
        if (end > all.length) break;
        if (all.readUInt8(at) >> 4 === 3) {
          const topicEnd = body + 2 + all.readUInt16BE(body);
          acks.push(0x40, 2, all.readUInt8(topicEnd), all.readUInt8(topicEnd + 1));
          const isLive = all.readUInt8(at) % 2 === 0;
          if (isLive && all.toString("utf8", body + 2, topicEnd) === TOPICS.gateway) resolve(bytes);
        }
        at = end;
      }
      rest = all.subarray(at);
      socket.write(Buffer.from(acks));
    });
  });
}

function read(id: number): Promise<number> {
  const reads = id >= frozen;
  if (kind === "subscribers") return overMqtt(id, reads);
  return overHttp(kind === "pages" ? "/api/v1/stream" : "/api/v1/sessions", reads);
}

const all = Array.from({ length: readers }, (_, id) => read(id));
// The gateway cuts off the frozen ones, as it should.
void Promise.allSettled(all.slice(0, frozen));
process.send?.(Math.min(...(await Promise.all(all.slice(frozen)))));
