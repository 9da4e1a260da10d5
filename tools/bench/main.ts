import { cpus } from "node:os";
import type { Benchmark } from "./figure.ts";

const BENCHMARKS = [
  "throughput",
  "latency",
  "scale",
  "crowd",
  "memory",
  "idle",
  "hook",
  "courier",
  "answer",
  "run",
  "waits",
  "history",
  "hue",
];

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${BENCHMARKS.join(", ")}.`);
  process.exit(1);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log("| figure | measured | target | met |\n|---|---|---|---|");
for (const name of chosen.length > 0 ? chosen : BENCHMARKS) {
  const { default: run }: { default: Benchmark } = await import(`./${name}.ts`);
  for (const figure of await run()) {
    console.log(`| ${figure.name} | ${figure.measured} | ${figure.target} | ${figure.met ? "yes" : "NO"} |`);
    if (!figure.met) process.exitCode = 1;
  }
}
