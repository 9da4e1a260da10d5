import { setTimeout as sleep } from "node:timers/promises";
import { ESPError, ESPRESSIF_VID, Transport, USB_JTAG_SERIAL_PID } from "esptool-js";
import type { Signals } from "./modem-lines.ts";
import type { SerialLine } from "./serial-line.ts";

/** The part of a browser's Web Serial port that esptool-js uses. */
class WebSerialPort {
  readable: ReadableStream<Uint8Array> | null = null;
  writable: WritableStream<Uint8Array> | null = null;
  #signals: Signals = { dtr: false, rts: false };
  readonly #line: SerialLine;
  readonly #nativeUsb: boolean;

  constructor(line: SerialLine, nativeUsb: boolean) {
    this.#line = line;
    this.#nativeUsb = nativeUsb;
  }

  async open({ baudRate }: { baudRate: number }): Promise<void> {
    await this.setBaudRate(baudRate);
    this.writable = new WritableStream({ write: (bytes) => this.#line.write(bytes) });
    this.readable = new ReadableStream({
      start: (stream) => this.#line.listen((bytes) => stream.enqueue(bytes)),
      cancel: () => this.#line.listen(() => {}),
    });
  }

  /** Leaves the serial line open. The code that opened it closes it. */
  async close(): Promise<void> {
    this.readable = this.writable = null;
  }

  getInfo(): { usbVendorId?: number; usbProductId?: number } {
    return this.#nativeUsb ? { usbVendorId: ESPRESSIF_VID, usbProductId: USB_JTAG_SERIAL_PID } : {};
  }

  setBaudRate(baudRate: number): Promise<void> {
    return this.#line.setBaud(baudRate);
  }

  /** Web Serial leaves an omitted line as it is, where serialport would assert it. */
  setSignals(change: { dataTerminalReady?: boolean; requestToSend?: boolean }): Promise<void> {
    const { dataTerminalReady: dtr = this.#signals.dtr, requestToSend: rts = this.#signals.rts } = change;
    this.#signals = { dtr, rts };
    return this.#line.setSignals(this.#signals);
  }
}

const PACKET_TIMEOUT_MS = 3000;

export class LoaderTransport extends Transport {
  readonly #lost: AbortSignal;

  constructor(line: SerialLine, nativeUsb: boolean) {
    super(new WebSerialPort(line, nativeUsb) as unknown as Transport["device"]);
    this.#lost = line.lost;
  }

  /** esptool-js's own method prints to the console even when tracing is off. */
  override trace(): void {}

  /** esptool-js's own method waits out its time-out, which can be minutes, after the board is unplugged. */
  override async read(timeout: number): Promise<Uint8Array> {
    const deadline = performance.now() + timeout;
    while (this.inWaiting() === 0) {
      this.#lost.throwIfAborted();
      if (performance.now() >= deadline) throw new ESPError("no answer");
      await sleep(1);
    }
    return super.read(Math.min(timeout, PACKET_TIMEOUT_MS));
  }
}
