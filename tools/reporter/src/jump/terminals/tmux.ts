import { UserError } from "@agentbeacon/contract";
import { shellLine } from "../../os/shell-line.ts";
import { ask, type Pane, type Terminal, TYPED_LATELY_MS, unlessRefused } from "../terminal.ts";

type Tmux = (...words: string[]) => Promise<string>;

/** Texts come last, since only they can hold a tab. */
const PANE = ["pane_id", "pane_tty", "pane_dead", "pane_in_mode", "session_id", "window_id", "pane_title"] as const;
const CLIENT = ["client_pid", "client_name", "client_activity", "client_flags", "session_id", "pane_id"] as const;
type Client = Record<(typeof CLIENT)[number], string>;

async function list<Name extends string>(
  tmux: Tmux,
  command: string[],
  names: readonly Name[],
): Promise<Record<Name, string>[]> {
  const printed = await tmux(...command, "-F", names.map((name) => `#{${name}}`).join("\t"));
  const rows = printed.split("\n").flatMap((line) => (line ? [line.split("\t")] : []));
  return rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at] ?? ""])) as never);
}

/** The one that was last typed in comes first. */
async function clientsOf(tmux: Tmux): Promise<Client[]> {
  const clients = await list(tmux, ["list-clients"], CLIENT);
  return clients.sort((a, b) => Number(b.client_activity) - Number(a.client_activity));
}

const has = ({ client_flags }: Client, flag: string): boolean => client_flags.split(",").includes(flag);

/** `TMUX` is the socket's path, the server's pid and a session's number. */
const socketIn = (variable: string | undefined): string | undefined => variable?.replace(/,\d+,-?\d+$/, "");

export const tmux: Terminal = {
  program: /^(?:\S*\/)?tmux\b/,
  async find({ tty, env }, paneOf) {
    const socket = socketIn(env.TMUX);
    const server = socket ? ["-S", socket] : [];
    // Without -u, tmux prints tabs and all that is not ASCII as underscores where no locale is set.
    const run: Tmux = (...words) => ask(["tmux", "-u", ...server, ...words], env);
    // A window that several sessions share is listed once for each. A dead pane keeps the name of its old device.
    const rows = (await list(run, ["list-panes", "-a"], PANE)).filter(
      ({ pane_tty, pane_dead }) => pane_tty === tty && pane_dead === "0",
    );
    const [first] = rows;
    if (!first) return undefined;
    const targetIn = (session: string): string => `${session}:${first.window_id}.${first.pane_id}`;
    const holdsIt = (client: Client): boolean => rows.some(({ session_id }) => session_id === client.session_id);
    // A client in control mode, as iTerm2's, draws its panes elsewhere than in its own terminal.
    const outerOf = async (client: Client): Promise<Pane | undefined> =>
      has(client, "control-mode") ? undefined : unlessRefused(paneOf(Number(client.client_pid)));

    async function showIn(client: Client): Promise<boolean> {
      const target = targetIn(holdsIt(client) ? client.session_id : (first?.session_id ?? ""));
      await run("switch-client", "-c", client.client_name, "-t", target);
      const outer = await outerOf(client);
      return outer !== undefined && (await unlessRefused(outer.show().then((rest) => !rest))) === true;
    }

    async function isSeenIn(client: Client): Promise<boolean> {
      if (client.pane_id !== first?.pane_id || first.pane_in_mode !== "0" || !has(client, "focused")) return false;
      const outer = await outerOf(client);
      // tmux calls a client focused until it hears otherwise, and by default it does not ask.
      return outer ? outer.isInFront() : Date.now() - Number(client.client_activity) * 1000 < TYPED_LATELY_MS;
    }

    const where = await run("display-message", "-p", "-t", targetIn(first.session_id), "#S:#I.#P");
    return {
      name: `tmux pane ${where.trim()}`,
      title: first.pane_title,
      async show() {
        const clients = await clientsOf(run);
        const [latest] = clients;
        if (!latest) {
          const attach = shellLine(["tmux", ...server, "attach", "-t", first.pane_id]);
          throw new UserError(`it is in a tmux that no terminal shows. Open it with: ${attach}`);
        }
        // A terminal that already shows its session is better than taking the latest one away from another.
        const own = clients.find(holdsIt);
        if (own && own !== latest && (await showIn(own))) return undefined;
        const isHere = socket === socketIn(process.env.TMUX);
        return (await showIn(latest)) || isHere ? undefined : "Go to the terminal that shows this tmux.";
      },
      isInFront: async () => (await Promise.all((await clientsOf(run)).map(isSeenIn))).includes(true),
    };
  },
};
