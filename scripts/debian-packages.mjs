// Installs the Debian packages named in the given lists when it may, and otherwise prints the line to run.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const wanted = new Set(
  process.argv.slice(2).flatMap((list) => readFileSync(list, "utf8").replace(/#.*/g, "").match(/\S+/g) ?? []),
);
const succeeds = (command, stdio) => spawnSync(command[0], command.slice(1), { stdio }).status === 0;

if (process.platform === "darwin") {
  console.error(
    "On macOS, the tests need `brew bundle --file test/Brewfile`, and a browser named chromium on the PATH.",
  );
  process.exit(0);
}
if (!succeeds(["dpkg-query", "--version"], "ignore")) {
  console.error(`This is not Debian. The tests need your system's equivalents of: ${[...wanted].join(" ")}`);
  process.exit(0);
}

const missing = [...wanted].filter(
  (name) => !spawnSync("dpkg-query", ["--status", name], { encoding: "utf8" }).stdout.includes("install ok installed"),
);
if (missing.length > 0) {
  const asRoot = process.getuid() === 0 ? [] : ["sudo", "-n"];
  const apt = [...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"];
  const output = ["ignore", 2, 2];
  const installed =
    succeeds([...asRoot, "true"], "ignore") &&
    succeeds([...apt, "update"], output) &&
    succeeds([...apt, "install", "-y", "--no-install-recommends", ...missing], output);
  if (!installed) {
    console.error(`Some packages are missing. Run:\n\n  sudo apt-get install -y ${missing.join(" ")}\n`);
    process.exit(1);
  }
}
