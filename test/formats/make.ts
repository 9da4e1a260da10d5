// `npm run fixtures` writes what this version stores to fixtures/, one folder for each format, for later versions to open.
// Run it when a format is added. It replaces none, since people have that format on disk: one that was never released
// can be deleted first.
import { existsSync, renameSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { MIGRATIONS } from "../../gateway/src/store/migrations.ts";
import { SPOOL_FORMAT } from "../../tools/reporter/src/spool/entry.ts";
import { makeGateway } from "./make-gateway.ts";
import { makeMachine } from "./make-machine.ts";

const MAKERS = { [`gateway-${MIGRATIONS.length}`]: makeGateway, [`machine-${SPOOL_FORMAT}`]: makeMachine };

for (const [name, make] of Object.entries(MAKERS)) {
  const folder = fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
  if (existsSync(folder)) {
    console.log(`${name} is there already.`);
    continue;
  }
  rmSync(`${folder}.draft`, { recursive: true, force: true });
  await make(`${folder}.draft`);
  renameSync(`${folder}.draft`, folder);
  console.log(`Made ${name}.`);
}
