import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "@agentbeacon/contract";
import { readJson } from "#files";
import { type Fields, fields, list, text } from "../../agents/payload.ts";
import { ask, type Terminal } from "../terminal.ts";

/** The folders of its open windows. It lists them in order to restore unsaved files. */
function openFolders(): string[] {
  const settings =
    process.platform === "darwin"
      ? join(homedir(), "Library/Application Support")
      : process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const state = readJson<Fields>(join(settings, "Code/User/globalStorage/storage.json"));
  const addresses = list(fields(state?.backupWorkspaces).folders).flatMap(({ folderUri }) => text(folderUri) ?? []);
  return addresses.filter((address) => address.startsWith("file:///")).map((address) => fileURLToPath(address));
}

/** Nothing outside VS Code can choose one of its terminals. Opening a folder that is open raises that window. */
export const vsCode: Terminal = {
  program: /^(?:\S*\/code|\/.*?\/Visual Studio Code\.app\/.*) --type=utility/,
  async find({ env, folder: own }) {
    const [folder, ...others] = openFolders().filter((each) => `${own}/`.startsWith(`${each}/`));
    if (!folder || others.length > 0) throw new UserError("it runs in VS Code, which does not say in which window.");
    return {
      name: `the VS Code window of ${folder}`,
      async show() {
        await ask(
          process.platform === "darwin" ? ["open", "-b", "com.microsoft.VSCode", folder] : ["code", folder],
          env,
        );
        return "Choose its terminal there.";
      },
      isInFront: async () => false,
    };
  },
};
