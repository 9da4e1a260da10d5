import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { parseImage } from "../../tools/flash/src/image.ts";
import { scratchFile } from "../../tools/flash/test/support/desk.ts";
import { FakeChip } from "../../tools/flash/test/support/fake-chip.ts";
import { application, bootloader, mergedImage, partitionTable } from "../../tools/flash/test/support/images.ts";
import { ptyToChip } from "../../tools/flash/test/support/pty.ts";
import { scratchFolder } from "../support/cli.ts";
import { condaBin } from "./support/conda.ts";

// Espressif's own tool vouches for the fake chip and the images that the tests of `flash` rest on.

let bin: string;
beforeAll(() => {
  bin = condaBin("esptool>=5,<6");
});

async function run(command, args, env = {}) {
  const { stdout } = await promisify(execFile)(command, args, { env: { HOME: scratchFolder(), ...env } });
  return stdout;
}

const esptool = (args, env?) => run(join(bin, "esptool"), args, env);

const CHIPS = [
  { model: "ESP32", bootloaderAt: "0x1000" },
  { model: "ESP32-C6", bootloaderAt: "0" },
];

test.each(CHIPS)(
  "esptool resets the fake $model into its loader, writes, verifies and reads back",
  async ({ model }) => {
    const chip = new FakeChip({ model });
    const { path, env } = await ptyToChip(chip);
    const image = mergedImage({ chip: model });
    const output = await esptool(
      ["--port", path, "--baud", "460800", "write-flash", "0", scratchFile("image.bin", image)],
      env,
    );
    expect(output).toContain(`Connected to ${model} on`);
    expect(output).toContain("Hash of data verified");
    expect(chip.flash.indexOf(image)).toBe(0);
    await expect.poll(() => chip.mode).toBe("running");

    const copy = join(scratchFolder(), "table.bin");
    await esptool(["--port", path, "read-flash", "0x8000", "0xc00", copy], env);
    expect(readFileSync(copy).equals(partitionTable())).toBe(true);
  },
);

test.each(CHIPS)(
  "esptool verifies what `agentbeacon flash` wrote to the fake $model, at a real image's size",
  async ({ model }) => {
    const chip = new FakeChip({ model });
    const { path, env } = await ptyToChip(chip);
    const image = scratchFile("image.bin", mergedImage({ chip: model, app: application(model, "large", 1_200_000) }));
    await run(
      process.execPath,
      ["dist/agentbeacon.cjs", "flash", "--port", path, "--image", image, "--no-provision"],
      env,
    );
    expect(await esptool(["--port", path, "verify-flash", "0", image], env)).toContain("Verification successful");
  },
);

test.each(CHIPS)(
  "esptool finds the $model test images valid, and merges them to the same bytes",
  async ({ model, bootloaderAt }) => {
    const app = scratchFile("firmware.bin", application(model));
    const info = await esptool(["image-info", app]);
    expect(info).toContain(`Detected image type: ${model}\n`);
    expect(info).toMatch(/Checksum: \w+ \(valid\)\nValidation hash: \w+ \(valid\)/);
    expect(info).toContain("Application Information");

    const merged = join(scratchFolder(), "merged.bin");
    const parts = [
      bootloaderAt,
      scratchFile("b.bin", bootloader(model)),
      "0x8000",
      scratchFile("p.bin", partitionTable()),
      "0x10000",
      app,
    ];
    await esptool(["--chip", model, "merge-bin", "--output", merged, ...parts]);
    expect(readFileSync(merged).equals(mergedImage({ chip: model }))).toBe(true);

    // Changing the flash's size rewrites the bootloader's header and digest, as a release build does.
    await esptool([
      "--chip",
      model,
      "merge-bin",
      "--flash-size",
      "8MB",
      "--pad-to-size",
      "4MB",
      "--output",
      merged,
      ...parts,
    ]);
    expect(parseImage(merged, readFileSync(merged)).chip.name).toBe(model);
  },
);
