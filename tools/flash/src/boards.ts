import { UserError } from "@agentbeacon/contract";

export interface Chip {
  /** As esptool and Improv name it. */
  name: string;
  /** As an image's header names it. */
  imageId: number;
  bootloaderOffset: number;
}

const ESP32: Chip = { name: "ESP32", imageId: 0, bootloaderOffset: 0x1000 };
const ESP32_C6: Chip = { name: "ESP32-C6", imageId: 13, bootloaderOffset: 0 };
export const CHIPS: readonly Chip[] = [ESP32, ESP32_C6];

export interface Board {
  /** Also the name of its PlatformIO environment. */
  name: string;
  title: string;
  chip: Chip;
}

/** A test checks that these match firmware/core/base/board.c and platformio.ini. */
export const BOARDS: readonly Board[] = [
  { name: "cyd", title: "Cheap Yellow Display (ESP32-2432S028R) with one USB port", chip: ESP32 },
  { name: "cyd-2usb", title: "Cheap Yellow Display with two USB ports", chip: ESP32 },
  { name: "t-display", title: "LilyGO T-Display", chip: ESP32 },
  { name: "c6-lcd-147", title: "Waveshare ESP32-C6-LCD-1.47", chip: ESP32_C6 },
];

export function boardNames(boards: readonly Board[] = BOARDS): string {
  return boards.map(({ name }) => name).join(", ");
}

export function boardNamed(name: string): Board {
  const board = BOARDS.find((candidate) => candidate.name === name.trim().toLowerCase());
  if (!board) throw new UserError(`there is no board "${name}". Use one of ${boardNames()}.`);
  return board;
}

export function boardsWith(chipName: string): Board[] {
  return BOARDS.filter(({ chip }) => chip.name === chipName);
}
