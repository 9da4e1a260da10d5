import { parseWhole } from "#files";
import { type Fields, fields, list, text } from "../../agents/payload.ts";
import { ask, type Terminal, TYPED_LATELY_MS } from "../terminal.ts";

export const wezTerm: Terminal = {
  program: /^(?:\S*\/)?wezterm-(?:gui|mux-server)(?: |$)/,
  async find({ tty, env }) {
    const run = (...words: string[]): Promise<string> => ask(["wezterm", "cli", "--no-auto-start", ...words], env);
    const listed = async (what: string): Promise<Fields[]> => list(parseWhole(await run(what, "--format", "json")));
    const pane = (await listed("list")).find(({ tty_name }) => tty && tty_name === tty);
    if (!pane) return undefined;
    // WezTerm names a client's focused pane also while another application is in front.
    const isTypedIn = ({ focused_pane_id, idle_time }: Fields): boolean =>
      focused_pane_id === pane.pane_id && Number(fields(idle_time).secs) * 1000 < TYPED_LATELY_MS;
    return {
      name: `WezTerm pane ${pane.pane_id}`,
      title: text(pane.title),
      async show() {
        await run("activate-pane", "--pane-id", String(Number(pane.pane_id)));
        // It has no command that raises a window: https://github.com/wezterm/wezterm/issues/3542
        if (process.platform !== "darwin") return "Go to its WezTerm window.";
        await ask(["open", "-b", "com.github.wez.wezterm"], env);
        return undefined;
      },
      isInFront: async () => (await listed("list-clients")).some(isTypedIn),
    };
  },
};
