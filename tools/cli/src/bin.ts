#!/usr/bin/env node
// A hook must not pay for the rest of the command line.
if (process.argv[2] === "hook" && !["--help", "-h"].includes(process.argv[3] ?? "")) {
  process.argv.splice(2, 1);
  require("./hook.cjs");
} else {
  const cli = "./cli.js";
  void import(cli);
}
