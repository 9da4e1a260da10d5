import { join } from "node:path";
import { cached } from "./cache.ts";

/** The bin folder of conda-forge packages, such as `condaBin("nodejs=24")`. It needs `micromamba` on the PATH. */
export function condaBin(...specs: string[]): string {
  const create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  return join(
    cached(`conda-${specs.join("-")}`, (folder) => [...create, "--prefix", folder, ...specs]),
    "bin",
  );
}
