import { join } from "node:path";
import { readTextFile } from "@agentbeacon/contract/home";
import { parseWhole } from "#files";
import type { NameSource } from "../names.ts";
import { text } from "../payload.ts";

/** A YAML value on one line. One that takes several is only the first prompt again. */
function scalarOf(written: string): string | undefined {
  if (written.startsWith('"')) return text(parseWhole(written));
  if (written.startsWith("'")) return /^'(.*)'$/.exec(written)?.[1]?.replaceAll("''", "'");
  return /^[|>]|^(?:null|~)?$/.test(written) ? undefined : written;
}

export const names: NameSource = {
  fileOf: (transcript) => join(transcript, "../workspace.yaml"),
  read(file) {
    const yaml = readTextFile(file) ?? "";
    const name = scalarOf(/^name: (.*)/m.exec(yaml)?.[1] ?? "");
    return /^user_named: true/m.test(yaml) ? { givenTitle: name } : { ownTitle: name };
  },
};
