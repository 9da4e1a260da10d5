// What the command uses to flash, provision and feed a display.
export { boardNamed, boardNames } from "./boards.ts";
export type { Look } from "./display.ts";
export { flash } from "./flash.ts";
export { addPortOption, addSharedOptions, readSetUp, type SharedOptions, typedPath, wholeNumber } from "./options.ts";
export { displayOverUsb } from "./over-usb.ts";
export { provision } from "./provision.ts";
export { CONSOLE_BAUD } from "./serial-line.ts";
export { realSurroundings } from "./surroundings.ts";
