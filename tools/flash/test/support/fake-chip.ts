import { createHash } from "node:crypto";
import { constants, inflateSync } from "node:zlib";

// An ESP32 as its serial port shows it: the reset circuit, the ROM loader, the flasher stub, and NOR flash.
// It shares no code with the tool. test/interop/esptool.test.ts has Python's esptool vouch for it.

const MODELS = {
  ESP32: { magic: 0x00f01d83, spi: 0x3ff42000, spiData: 0x80, spiCommand: 0x24 },
  "ESP32-C6": { chipId: 13, magic: 0x2ce0806f, spi: 0x60003000, spiData: 0x58, spiCommand: 0x20 },
  "ESP32-S3": { chipId: 9, magic: 9, spi: 0x60002000, spiData: 0x58, spiCommand: 0x20 },
};
const SECTOR = 0x1000;
const [INVALID_MESSAGE, BAD_CHECKSUM] = [5, 7];

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const md5 = (bytes) => createHash("md5").update(bytes).digest();

function slip(packet) {
  const escaped = packet.toString("latin1").replaceAll("\xdb", "\xdb\xdd").replaceAll("\xc0", "\xdb\xdc");
  return Buffer.from(`\xc0${escaped}\xc0`, "latin1");
}

export class FakeChip {
  /** `reset`, `rom`, `stub`, or `running` what is in the flash. */
  mode = "running";
  /** Each change of the lines, such as "D0 R1". */
  signals = [];
  registerWrites = [];
  /** A byte of the flash whose bits will not clear. */
  wornByte = -1;
  baud = 115_200;
  send = (_bytes) => {};
  /** Gets what arrives while the chip is `running`. */
  firmware = (_bytes) => {};
  onFlashData = () => {};
  #registers = new Map();
  #pending = "";
  #bootPinWasLow = false;
  #write = null;

  constructor({ model = "ESP32", megabytes = 4, nativeUsb = false } = {}) {
    this.model = MODELS[model];
    this.nativeUsb = nativeUsb;
    this.flash = Buffer.alloc(megabytes << 20, 0xff);
    this.#registers.set(0x40001000, this.model.magic);
    // The ESP32's UART divider and clock calibration, from which esptool works out a 40 MHz crystal.
    this.#registers
      .set(0x3ff40014, 347)
      .set(0x3ff5f06c, 500 << 7)
      .set(0x3ff5a010, 128)
      .set(0x60000014, 347);
  }

  /** Two transistors: RTS alone holds the chip in reset, DTR alone pulls the boot pin low. */
  setSignals({ dtr, rts }) {
    const change = `D${Number(dtr)} R${Number(rts)}`;
    if (change !== (this.signals.at(-1) ?? "D0 R0")) this.signals.push(change);
    const bootPinLow = dtr && !rts;
    // The chip's own USB port has no pin: it remembers the request until both lines are released.
    const download = bootPinLow || (this.nativeUsb && this.#bootPinWasLow);
    this.#bootPinWasLow = bootPinLow || (this.#bootPinWasLow && (dtr || rts));
    if (rts && !dtr) this.mode = "reset";
    else if (this.mode === "reset") this.#boot(download);
  }

  /** A person presses RST, perhaps while holding BOOT. */
  pressReset({ holdingBoot = false } = {}) {
    this.#boot(holdingBoot);
  }

  #boot(download) {
    this.mode = download ? "rom" : "running";
    this.baud = 115_200;
    this.#pending = "";
    const banner = download ? "0x3 (DOWNLOAD_BOOT)\r\nwaiting for download" : "0x13 (SPI_FAST_FLASH_BOOT)";
    this.send(Buffer.from(`rst:0x1 (POWERON_RESET),boot:${banner}\r\n`));
  }

  receive(bytes) {
    if (this.mode === "running") return this.firmware(bytes);
    if (this.mode === "reset") return;
    const packets = (this.#pending + Buffer.from(bytes).toString("latin1")).split("\xc0");
    this.#pending = packets.pop();
    for (const text of packets) {
      const packet = Buffer.from(text.replaceAll("\xdb\xdc", "\xc0").replaceAll("\xdb\xdd", "\xdb"), "latin1");
      if (packet.length >= 8 && packet[0] === 0 && packet.readUInt16LE(2) === packet.length - 8) {
        this.#command(packet[1], packet.subarray(8), packet.readUInt32LE(4));
      }
    }
  }

  #command(op, data, checksum) {
    const stub = this.mode === "stub";
    const word = (index) => data.readUInt32LE(4 * index);
    const answer = ({ value = 0, body = Buffer.alloc(0), error = 0, echo = op } = {}) => {
      const rest = Buffer.concat([body, Buffer.of(error ? 1 : 0, error), Buffer.alloc(stub ? 0 : 2)]);
      this.send(slip(Buffer.concat([Buffer.of(1, echo, rest.length, 0), words(value), rest])));
    };
    const hasBlock = op === 0x07 || op === 0x11;
    if (hasBlock && data.subarray(16).reduce((sum, byte) => sum ^ byte, 0xef) !== checksum)
      return answer({ error: BAD_CHECKSUM });

    switch (op) {
      case 0x08: // sync
        for (let i = 0; i < 8; i++) answer({ value: stub ? 0 : 0x20120707 });
        return;
      case 0x0a: // read a register
        return answer({ value: this.#registers.get(word(0)) ?? 0 });
      case 0x09: // write one
        this.#writeRegister(word(0), word(1));
        return answer();
      case 0x14: // security information
        if (this.model.chipId) return answer({ body: words(0, 0, 0, this.model.chipId, 0) });
        // The first ESP32 does not know it, and says so eight times, as if to a sync.
        for (let i = 0; i < 8; i++) answer({ error: INVALID_MESSAGE, echo: 0x08 });
        return;
      case 0x06: // run what was loaded into RAM
        answer();
        this.mode = "stub";
        return this.send(slip(Buffer.from("OHAI")));
      case 0x0f: // change the speed
        answer();
        this.baud = word(0);
        return;
      case 0x10: // begin a compressed write, which erases whole sectors
        if (word(3) % SECTOR || word(3) + word(0) > this.flash.length) return answer({ error: INVALID_MESSAGE });
        this.flash.fill(0xff, word(3), word(3) + Math.ceil(word(0) / SECTOR) * SECTOR);
        this.#write = { offset: word(3), blocks: [], written: 0 };
        return answer();
      case 0x11: // one block of it
        if (word(1) !== this.#write?.blocks.length) return answer({ error: INVALID_MESSAGE });
        this.#program(data.subarray(16));
        this.onFlashData();
        return answer();
      case 0x13: {
        const digest = md5(this.flash.subarray(word(0), word(0) + word(1)));
        return answer({ body: stub ? digest : Buffer.from(digest.toString("hex")) });
      }
      case 0xd2: {
        if (!stub) return answer({ error: INVALID_MESSAGE });
        answer();
        const bytes = this.flash.subarray(word(0), word(0) + word(1));
        for (let at = 0; at < bytes.length; at += word(2)) this.send(slip(bytes.subarray(at, at + word(2))));
        return this.send(slip(md5(bytes)));
      }
      default: // the beginnings and ends of transfers, a block for RAM, and the flash's parameters
        return answer({ error: [0x02, 0x04, 0x05, 0x07, 0x0b, 0x0d, 0x12].includes(op) ? 0 : INVALID_MESSAGE });
    }
  }

  #writeRegister(address, value) {
    this.registerWrites.push([address, value]);
    const { spi, spiData, spiCommand } = this.model;
    if (address !== spi) return this.#registers.set(address, value);
    const readsId = (this.#registers.get(spi + spiCommand) & 0xff) === 0x9f;
    this.#registers.set(spi + spiData, readsId ? (Math.log2(this.flash.length) << 16) | 0x40ef : 0);
  }

  /** Writing can only clear bits. */
  #program(block) {
    const write = this.#write;
    write.blocks.push(block);
    const bytes = inflateSync(Buffer.concat(write.blocks), { finishFlush: constants.Z_SYNC_FLUSH });
    for (; write.written < bytes.length; write.written++) {
      const at = write.offset + write.written;
      if (at !== this.wornByte) this.flash[at] &= bytes[write.written];
    }
  }
}
