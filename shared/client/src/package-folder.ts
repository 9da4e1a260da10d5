import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "#files";

function readManifest(folder: string): { version: string; files: string[] } {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
}

/** The plain files at or below a path, sorted. Links and hidden files are left out. */
function filesAt(folder: string, path: string): string[] {
  const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
  if (stats?.isDirectory()) return namesIn(join(folder, path)).flatMap((name) => filesAt(folder, `${path}/${name}`));
  return stats?.isFile() ? [path] : [];
}

/** What `npm pack` would take. The manifest's `files` must name files and folders, and hold no pattern. */
export function packageFiles(folder: string): string[] {
  return ["package.json", "README.md", "LICENSE", ...readManifest(folder).files].flatMap((path) =>
    filesAt(folder, path),
  );
}

/** The version that is on disk. A process that was started before an upgrade runs an older one. */
export function versionOf(folder: string): string {
  return readManifest(folder).version;
}

/** A short hash of the built code. It is the same wherever one source was built or installed. */
export function buildOf(folder: string): string {
  const hash = createHash("sha256");
  for (const path of filesAt(folder, "dist")) hash.update(`${path}\0`).update(readFileSync(join(folder, path)));
  return hash.digest("hex").slice(0, 8);
}
