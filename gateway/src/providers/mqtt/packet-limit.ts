import type { Duplex } from "node:stream";
import { LIMITS } from "@agentbeacon/contract";

/** Follows MQTT's framing across chunks. The function it returns says whether all packets so far are within the limit. */
function packetMeter(): (chunk: Buffer) => boolean {
  let headerBytes = 0;
  let length = 0;
  let bodyLeft = 0;
  return (chunk) => {
    for (let index = 0; index < chunk.length; ) {
      if (bodyLeft > 0) {
        const skipped = Math.min(bodyLeft, chunk.length - index);
        bodyLeft -= skipped;
        index += skipped;
        continue;
      }
      const byte = chunk.readUInt8(index++);
      if (++headerBytes === 1) continue;
      length += (byte & 0x7f) * 128 ** (headerBytes - 2);
      if (length + headerBytes > LIMITS.mqttPacketBytes) return false;
      if (byte & 0x80) continue;
      [bodyLeft, headerBytes, length] = [length, 0, 0];
    }
    return true;
  };
}

/** aedes would buffer a packet of any size. This ends the connection as soon as a header announces too much. */
export function limitPackets(connection: Duplex): void {
  const withinLimit = packetMeter();
  const read = connection.read.bind(connection);
  connection.read = (size) => {
    const chunk: Buffer | null = read(size);
    if (!chunk || withinLimit(chunk)) return chunk;
    connection.destroy(new Error(`a packet is over the limit of ${LIMITS.mqttPacketBytes / 1024} KiB`));
    return null;
  };
}
