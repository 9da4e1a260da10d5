import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, type Server } from "node:net";
import { pipeline } from "node:stream";

// A socket keeps the namespace that it was made in, so one made inside and handed out is a door to a single port.
const DOORKEEPER = `
process.on("message", (port) => {
  const server = require("node:net").createServer();
  server.listen(port, "127.0.0.1", () => process.send("open", server, () => server.close()));
});
process.send("ready");`;

/** Linux namespaces with no network but loopback, whose processes all end together. */
export async function startNamespace() {
  const root = process.getuid() === 0;
  const unshare = [...(root ? [] : ["--map-root-user"]), "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as process 1, to reap orphans: a zombie would pass for a living agent.
  const init = ["sh", "-c", 'ip link set lo up && "$@"; exit', "init", process.execPath, "-e", DOORKEEPER];
  const holder = spawn("unshare", [...unshare, ...init], {
    env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const gone = once(holder, "exit");
  const [first] = await Promise.race([once(holder, "message"), gone]);
  if (first !== "ready") throw new Error("Real agents run only in a network namespace, and `unshare` could make none.");
  const inside = readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, "utf8").trim();
  const doors = new Map<number, Server>();

  return {
    /** A command line that runs the given one inside. */
    enter(command: string[], cwd: string): string[] {
      const user = root ? [] : ["--user", "--preserve-credentials"];
      return ["nsenter", "--target", inside, ...user, "--net", "--pid", "--mount", "env", "-C", cwd, ...command];
    },
    /** Makes a server on this machine's 127.0.0.1 reachable inside, at the same address. */
    async expose(url: string) {
      const port = Number(new URL(url).port);
      if (doors.has(port)) return;
      holder.send(port);
      const [, door] = await once(holder, "message");
      doors.set(port, door);
      door.on("connection", (socket) => {
        const outside = connect({ port, host: "127.0.0.1", noDelay: true });
        // Either end may hang up at any time, as on any network.
        pipeline(socket.setNoDelay(), outside, socket, () => socket.destroy());
      });
    },
    async stop() {
      for (const door of doors.values()) door.close();
      if (holder.connected) holder.disconnect();
      await gone;
    },
  };
}
