import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { PackageOffer } from "@agentbeacon/contract";
import { createTar, type TarFileInput } from "nanotar";
import { buildOf, packageFiles, versionOf } from "#client";

export interface Packed extends PackageOffer {
  tar: Uint8Array<ArrayBuffer>;
}

/**
 * This installation as a file that npm installs. `token add` prints its hash and the gateway serves it, so the same
 * files must give the same bytes in any process. That is why it has no dates, and is not compressed: zlib's output
 * differs between versions of Node.
 */
export async function packOwnPackage(): Promise<Packed> {
  // Every bundle lands flat in dist/.
  const folder = fileURLToPath(new URL("..", import.meta.url));
  const files: TarFileInput[] = [];
  for (const name of packageFiles(folder)) {
    const path = join(folder, name);
    const mode = (await stat(path)).mode & 0o100 ? "755" : "644";
    files.push({ name: `package/${name}`, data: await readFile(path), attrs: { mode, mtime: 0 } });
  }
  const tar = createTar(files) as Packed["tar"];
  return {
    version: versionOf(folder),
    build: buildOf(folder),
    sha256: createHash("sha256").update(tar).digest("hex"),
    tar,
  };
}
