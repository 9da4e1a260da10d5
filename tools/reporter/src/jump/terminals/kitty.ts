import { UserError } from "@agentbeacon/contract";
import { parseWhole } from "#files";
import { list, text } from "../../agents/payload.ts";
import { ask, type Terminal } from "../terminal.ts";

export const kitty: Terminal = {
  program: /^(?:\S*\/)?kitty(?: |$)/,
  async find({ pids, env }) {
    const socket = env.KITTY_LISTEN_ON;
    if (!socket) {
      throw new UserError(
        "kitty takes no commands. Put `allow_remote_control socket-only` and `listen_on unix:/tmp/kitty` in kitty.conf, and restart it.",
      );
    }
    const run = (...words: string[]): Promise<string> => ask(["kitty", "@", "--to", socket, ...words], env);
    const windows = list(parseWhole(await run("ls"))).flatMap((frame) =>
      list(frame.tabs).flatMap((tab) => list(tab.windows).map((window) => ({ frame, tab, window }))),
    );
    const found = windows.find(({ window }) => pids.includes(Number(window.pid)));
    if (!found) return undefined;
    return {
      name: `kitty window ${found.window.id}`,
      title: text(found.window.title),
      show: async () => void (await run("focus-window", "--match", `id:${Number(found.window.id)}`)),
      isInFront: async () => Object.values(found).every(({ is_focused }) => is_focused === true),
    };
  },
};
