import { UserError } from "@agentbeacon/contract";
import { BOARDS, type Board, boardNames, boardsWith } from "./boards.ts";
import { withButtons } from "./by-hand.ts";
import { Display, FIRMWARE_NAME } from "./display.ts";
import { type Image, readImage, regionsAroundSettings, regionsOfApplication } from "./image.ts";
import { BoardRefused, BoardSilent } from "./improv-client.ts";
import { Loader } from "./loader.ts";
import { TABLE_BYTES, TABLE_OFFSET } from "./partition-table.ts";
import { buildImage, findPlatformIo } from "./platformio.ts";
import { findPort, following, isNativeUsb, type Port, withLine } from "./ports.ts";
import type { SerialLine } from "./serial-line.ts";
import { type SetUp, setUp } from "./set-up.ts";
import type { Surroundings } from "./surroundings.ts";
import { withProgress } from "./terminal.ts";

export interface FlashRequest {
  board?: Board;
  port?: string;
  image?: string;
  baud: number;
  /** The clone or the installed package, for its firmware sources. */
  root: string;
  /** How to set the display up if it has no settings. Without it, `flash` ends once it has reset the chip. */
  setUp?: SetUp;
}

interface Job extends Surroundings {
  request: FlashRequest;
  port: Port;
}

const PROGRESS_STEP = 5;

const BOOT_AND_RST =
  "The board is not in its loader. Hold its BOOT button, press and release RST, then let go of BOOT. Waiting for that…";
const RST = "Press the board's RST button to start the firmware. Waiting for that…";

/** Runs `work` in the chip's loader. Afterwards it resets the chip to start its firmware, also when `work` fails. */
function withLoader<T>(
  job: Job,
  replugMs: number,
  work: (loader: Loader, chip: string, line: SerialLine) => Promise<T>,
): Promise<T> {
  const { request, ports, port, patience } = job;
  return withButtons({ instruction: BOOT_AND_RST }, job, (byHand, reached) =>
    withLine(ports, port.path, replugMs, async (line) => {
      const options = { nativeUsb: isNativeUsb(port), baud: request.baud, attempts: patience.resets, byHand };
      const loader = new Loader(line, options);
      try {
        const chip = await loader.enter();
        reached();
        return await work(loader, chip, line);
      } finally {
        await loader.leave();
      }
    }),
  );
}

function wrongChip(found: string, wanted: string, neededBy: string): UserError {
  const fitting = boardsWith(found);
  const advice =
    fitting.length > 0
      ? `Check the port, or flash it as ${boardNames(fitting)}.`
      : `Check the port. The supported boards are ${boardNames()}.`;
  return new UserError(
    `wrong chip: this board has an ${found}, and ${neededBy} needs an ${wanted}. Nothing was written.\n${advice}`,
  );
}

/** Asks the firmware, if it is already installed, which ESP32 board it was built for. */
async function runningBoard(line: SerialLine, { patience }: Job): Promise<Board | undefined> {
  try {
    const { firmware, board } = await new Display(line, patience).identify(patience.glance);
    return BOARDS.find(({ name }) => firmware === FIRMWARE_NAME && name === board);
  } catch (error) {
    if (error instanceof BoardSilent || error instanceof BoardRefused) return undefined;
    throw error;
  }
}

async function chooseBoard(chip: string, { terminal }: Job): Promise<Board> {
  const fitting = boardsWith(chip);
  const [first, second] = fitting;
  if (!first)
    throw new UserError(
      `wrong chip: no supported board has an ${chip}. Nothing was written.\nCheck the port. The supported boards are ${boardNames()}.`,
    );
  if (!second) return first;
  if (!terminal.ask)
    throw new UserError(`several boards have an ${chip}.\nSay which this is with --board: ${boardNames(fitting)}.`);
  return terminal.ask.choose(
    "Which board is this?",
    fitting.map((board) => ({ name: `${board.name}: ${board.title}`, value: board })),
  );
}

/** Connects to the chip before the build, so that nobody waits minutes to hear of a bad cable. */
async function buildForBoard(job: Job): Promise<Image> {
  const { request, ports, port, env, terminal } = job;
  const known = request.board ?? (await withLine(ports, port.path, 0, (line) => runningBoard(line, job)));
  const chip = await withLoader(job, 0, async (_loader, name) => name);
  if (known && known.chip.name !== chip) throw wrongChip(chip, known.chip.name, known.name);
  const board = known ?? (await chooseBoard(chip, job));
  return buildImage(board, { root: request.root, env, terminal });
}

async function writeImage(loader: Loader, image: Image, { terminal }: Job): Promise<void> {
  const flashBytes = await loader.prepare();
  const regions = image.partitions
    ? regionsAroundSettings(image.bytes, image.partitions)
    : regionsOfApplication(image, await loader.read(TABLE_OFFSET, TABLE_BYTES));
  const needed = Math.max(image.bytes.length, ...(image.partitions ?? []).map(({ offset, size }) => offset + size));
  if (flashBytes && needed > flashBytes) {
    throw new UserError(
      `this board has ${flashBytes / 2 ** 20} MB of flash, and the firmware needs ${Math.ceil(needed / 2 ** 20)} MB. Nothing was written.\nUse a board with more.`,
    );
  }
  await withProgress(terminal, (show) =>
    loader.write(regions, (fraction) =>
      show(`Writing… ${Math.floor((fraction * 100) / PROGRESS_STEP) * PROGRESS_STEP}%`),
    ),
  );
  terminal.say(`Wrote ${Math.ceil(image.bytes.length / 1024)} KB to the ${image.chip.name}, and verified it by MD5.`);
}

async function setUpIfNeeded(display: Display, wanted: SetUp, job: Job): Promise<void> {
  const { stored, usb } = await display.status();
  const ssid = wanted.wifi === "keep" ? undefined : wanted.wifi.ssid;
  const hasWifi = stored === "wifi" || stored === "both";
  const isSetUp = stored === "both" || (usb && !hasWifi);
  if (isSetUp && ssid === undefined && !Object.values(wanted.broker).some(Boolean)) {
    job.terminal.say("It kept its settings.");
    return;
  }
  await setUp(display, hasWifi && ssid === undefined ? { ...wanted, wifi: "keep" } : wanted, job);
}

/** False if the firmware does not start. */
async function continueWithFirmware(wanted: SetUp, wasReset: boolean, job: Job): Promise<boolean> {
  const { ports, port, patience, terminal } = job;
  let started = false;
  try {
    await withButtons({ instruction: RST, atOnce: !wasReset }, job, (_byHand, reached) =>
      withLine(ports, port.path, patience.replug, async (line) => {
        const display = new Display(line, patience);
        const { version, board } = await display.greet();
        reached();
        started = true;
        terminal.say(`The ${board} runs ${FIRMWARE_NAME} ${version}.`);
        await setUpIfNeeded(display, wanted, job);
      }),
    );
  } catch (error) {
    if (started || !(error instanceof BoardSilent)) throw error;
  }
  return started;
}

export async function flash(request: FlashRequest, surroundings: Surroundings): Promise<void> {
  const { ports, terminal, env, patience } = surroundings;
  const { board } = request;
  const given = request.image === undefined ? undefined : readImage(request.image);
  if (!given) findPlatformIo(env);
  if (given && board && given.chip !== board.chip) {
    throw new UserError(
      `wrong chip: ${given.name} is for an ${given.chip.name}, and ${board.name} has an ${board.chip.name}.\nUse the image that is named after your board.`,
    );
  }

  const port = await findPort(ports, request.port, terminal);
  const job = { ...surroundings, ports: await following(ports, port, request.port), request, port };
  const image = given ?? (await buildForBoard(job));
  const wasReset = await withLoader(job, given ? 0 : patience.replug, async (loader, chip, line) => {
    if (chip !== image.chip.name) throw wrongChip(chip, image.chip.name, board?.name ?? image.name);
    await writeImage(loader, image, job);
    return line.canReset;
  });

  if (request.setUp && (await continueWithFirmware(request.setUp, wasReset, job))) return;
  if (request.setUp && wasReset) {
    throw new UserError(
      "the firmware is written, but has not started.\nPress the board's RST button, then run `agentbeacon provision`. With --log it shows what the board says.",
    );
  }
  if (!wasReset) terminal.say(`${port.path} has no reset lines. Press the board's RST button.`);
  terminal.say("A new board now needs `agentbeacon provision` for Wi-Fi, or `agentbeacon display` for USB alone.");
}
