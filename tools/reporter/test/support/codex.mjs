import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// Stands in for an agent's process: it runs each command that it is given in a shell, as agents run hooks and tools.
for await (const line of createInterface({ input: process.stdin })) {
  const { command, input = "" } = JSON.parse(line);
  const child = spawn("sh", ["-c", command], { stdio: ["pipe", "ignore", "inherit"] });
  child.on("exit", () => console.log("exited")).stdin.end(input);
}
