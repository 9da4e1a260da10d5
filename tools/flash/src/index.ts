// What the command uses to flash and provision a display.
export { boardNamed, boardNames } from "./boards.ts";
export type { Look } from "./display.ts";
export { flash } from "./flash.ts";
export { addSharedOptions, readSetUp, type SharedOptions, typedPath, wholeNumber } from "./options.ts";
export { provision } from "./provision.ts";
export { CONSOLE_BAUD } from "./serial-line.ts";
export { realSurroundings } from "./surroundings.ts";
