#!/usr/bin/env node
// Hooks run often and the agent waits for them, so `hook` starts without loading the other commands.
if (process.argv[2] === "hook" && !["--help", "-h"].includes(process.argv[3] ?? "")) {
  process.argv.splice(2, 1);
  require("./hook.cjs");
} else {
  const cli = "./cli.js";
  void import(cli);
}
