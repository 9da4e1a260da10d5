import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "@agentbeacon/contract";
import { ESPLoader, type FlashSizeValues } from "esptool-js";
import type { Region } from "./image.ts";
import { LoaderTransport } from "./loader-transport.ts";
import { CONSOLE_BAUD, type SerialLine } from "./serial-line.ts";

export interface LoaderOptions {
  nativeUsb: boolean;
  baud: number;
  /** How many times to try resetting the chip into its loader. Each try takes about a second. */
  attempts: number;
  /** The person puts the chip into its loader, and a reset could take it out again. */
  byHand: boolean;
}

export class LoaderSilent extends UserError {}

/** The registers of the ESP32-C6's two low-power watchdogs. */
const C6_WATCHDOG = { config: 0x600b1c00, lock: 0x600b1c18, superConfig: 0x600b1c1c, superLock: 0x600b1c20 };
const WATCHDOG_KEY = 0x50d83aa1;
const WATCHDOG_AUTO_FEED = 1 << 18;

function md5(bytes: Uint8Array): string {
  return createHash("md5").update(bytes).digest("hex");
}

/** The loader in a chip's ROM, and the faster stub that esptool puts in its place. */
export class Loader {
  readonly #line: SerialLine;
  readonly #options: LoaderOptions;
  readonly #esp: ESPLoader;
  #entered = false;

  constructor(line: SerialLine, options: LoaderOptions) {
    this.#line = line;
    this.#options = options;
    this.#esp = new ESPLoader({
      transport: new LoaderTransport(line, options.nativeUsb),
      baudrate: options.baud,
      terminal: { clean() {}, write() {}, writeLine() {} },
    });
    this.#esp.FLASH_READ_TIMEOUT = this.#esp.DEFAULT_TIMEOUT;
  }

  /** Resets the chip into its loader, and gives the chip's name. */
  async enter(): Promise<string> {
    const { path, canReset } = this.#line;
    const { attempts, byHand } = this.#options;
    try {
      await this.#esp.detectChip(canReset && !byHand ? "default_reset" : "no_reset", attempts);
    } catch (error) {
      this.#line.lost.throwIfAborted();
      throw new LoaderSilent(
        `no ESP32 answers on ${path} (${messageOf(error)}).\n` +
          "Check that this is the board's port. Then hold its BOOT button, press and release RST, let go of BOOT, and run this again.",
      );
    }
    this.#entered = true;
    if (this.#esp.secureDownloadMode) {
      throw new UserError(`the chip on ${path} is locked in secure download mode.\nUse a board that is not.`);
    }
    return this.#esp.chip.CHIP_NAME;
  }

  /** Gets ready to read and write, and returns the flash's size in bytes if it can be detected. */
  prepare(): Promise<number | undefined> {
    return this.#explained("starting the flasher", async () => {
      if (this.#options.nativeUsb && this.#esp.chip.CHIP_NAME === "ESP32-C6") await this.#stopWatchdogs();
      await this.#esp.runStub();
      if (this.#options.baud !== CONSOLE_BAUD) await this.#esp.changeBaud();
      const size = await this.#esp.detectFlashSize();
      return size ? this.#esp.flashSizeBytes(size as FlashSizeValues) : undefined;
    });
  }

  read(offset: number, size: number): Promise<Buffer> {
    return this.#explained("reading the flash", async () => {
      const bytes = await this.#esp.readFlash(offset, size);
      // The stub ends with a digest, which esptool-js leaves unread.
      const digest = Buffer.from(await this.#esp.transport.read(this.#esp.DEFAULT_TIMEOUT));
      if (digest.toString("hex") !== md5(bytes)) throw new Error("the MD5 does not match");
      return Buffer.from(bytes);
    });
  }

  /** Writes each region and checks it against the MD5 that the chip works out from its flash. */
  write(regions: Region[], progress: (fraction: number) => void): Promise<void> {
    const total = regions.reduce((sum, { bytes }) => sum + bytes.length, 0);
    return this.#explained("writing the firmware", async () => {
      let done = 0;
      for (const { offset, bytes } of regions) {
        await this.#esp.writeFlash({
          fileArray: [{ address: offset, data: bytes }],
          flashMode: "keep",
          flashFreq: "keep",
          flashSize: "keep",
          eraseAll: false,
          compress: true,
          calculateMD5Hash: md5,
          reportProgress: (_file, sent, packed) => progress((done + (bytes.length * sent) / packed) / total),
        });
        done += bytes.length;
      }
    });
  }

  /** Resets the chip to start its firmware. RTS is pulsed here because esptool-js's hard reset never asserts it. */
  async leave(): Promise<void> {
    await this.#esp.transport.disconnect();
    const missedByHand = this.#options.byHand && !this.#entered;
    if (this.#line.lost.aborted || missedByHand) return;
    await this.#line.setSignals({ dtr: false, rts: true });
    await sleep(this.#options.nativeUsb ? 200 : 100);
    await this.#line.setSignals({ dtr: false, rts: false });
  }

  /** A reset over the chip's own USB leaves the watchdogs running, and they would restart the chip during a write. */
  async #stopWatchdogs(): Promise<void> {
    const { config, lock, superConfig, superLock } = C6_WATCHDOG;
    const writes = [
      [lock, WATCHDOG_KEY],
      [config, 0],
      [lock, 0],
      [superLock, WATCHDOG_KEY],
      [superConfig, (await this.#esp.readReg(superConfig)) | WATCHDOG_AUTO_FEED],
      [superLock, 0],
    ] as const;
    for (const [register, value] of writes) await this.#esp.writeReg(register, value);
  }

  async #explained<T>(step: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.#line.lost.throwIfAborted();
      throw new UserError(
        `${step} failed (${messageOf(error)}).\nRun this again with --baud ${CONSOLE_BAUD}, or try a shorter cable and no hub.`,
      );
    }
  }
}
