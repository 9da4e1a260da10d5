import type { Publication } from "./publications.ts";

export type QoS = 0 | 1;

const PUBLISH = 0x30;
const LAST_PACKET_ID = 0xffff;
const MOST_HEADER_BYTES = 5;

export interface Delivery extends Pick<Publication, "topic" | "payload" | "retain"> {
  qos: QoS;
}

/** Encodes one client's PUBLISH packets (MQTT 3.1.1, section 3.3), many to a buffer. */
export class PublishPackets {
  #lastId = 0;

  encode(deliveries: readonly Delivery[]): Buffer {
    const lengths = deliveries.map(
      ({ topic, payload, qos }) => 2 + Buffer.byteLength(topic) + 2 * qos + Buffer.byteLength(payload),
    );
    const bytes = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + MOST_HEADER_BYTES + length, 0));
    let at = 0;
    for (const [index, { topic, payload, retain, qos }] of deliveries.entries()) {
      bytes[at++] = PUBLISH | (qos << 1) | Number(retain);
      for (let left = lengths[index] ?? 0; left > 0; left >>= 7) bytes[at++] = (left & 0x7f) | (left > 0x7f ? 0x80 : 0);
      const topicBytes = bytes.write(topic, at + 2);
      at = bytes.writeUInt16BE(topicBytes, at) + topicBytes;
      if (qos > 0) {
        this.#lastId = (this.#lastId % LAST_PACKET_ID) + 1;
        at = bytes.writeUInt16BE(this.#lastId, at);
      }
      at += bytes.write(payload, at);
    }
    return bytes.subarray(0, at);
  }
}
