import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { saveConnection } from "#client";
import { EXIT } from "../reporter/src/run/verdict.ts";
import { type Figure, rounded } from "./figure.ts";
import { COMMAND, MACHINE, withFolder, withGateway } from "./gateway.ts";

const BYTES = 70e6;
const MOST_MEGABYTES = 150;

const RESULT = { type: "result", subtype: "success", is_error: true, result: "The tests still fail." };
const said = (text: string): object => ({ type: "assistant", message: { content: [{ type: "text", text }] } });
const EVENT = said('Ran "npm test" → 12 passed.\n');
const repeated = (each: string): string => each.repeat(BYTES / Buffer.byteLength(each));
const events = (indent: number): object[] =>
  Array(Math.round(BYTES / Buffer.byteLength(JSON.stringify([EVENT], null, indent)))).fill(EVENT);
const indented = (): string => JSON.stringify([...events(2), RESULT], null, 2);

/** Each ends in a failed result, which `run` must find. */
const OUTPUTS: { name: string; print: () => string; isReadSlowly?: true }[] = [
  { name: "indented JSON", print: indented },
  { name: "indented JSON, for a slow reader", print: indented, isReadSlowly: true },
  { name: "a JSON array on one line", print: () => JSON.stringify([...events(0), RESULT]) },
  { name: "JSON Lines", print: () => repeated(`${JSON.stringify(EVENT)}\n`) + JSON.stringify(RESULT) },
  { name: "one tool's output in JSON", print: () => JSON.stringify([said(repeated("a test passes. ")), RESULT]) },
  { name: "one result's text", print: () => JSON.stringify({ ...RESULT, result: repeated("It fails → why? ") }) },
  { name: "plain text", print: () => repeated("[ok] a test passes\n") + JSON.stringify(RESULT) },
  { name: "plain text on one line", print: () => `${repeated("....")}\n${JSON.stringify(RESULT)}` },
];

/** Makes the command write down its own peak as it exits, since nothing can be read of it afterwards. */
const notePeak = (file: string): string =>
  `const fs = require("fs");
  process.on("exit", () => fs.writeFileSync(${JSON.stringify(file)}, fs.readFileSync("/proc/self/status")));`;

async function measure(home: string, { name, print, isReadSlowly }: (typeof OUTPUTS)[number]): Promise<Figure> {
  const [input, preload, status] = [join(home, "output"), join(home, "preload.cjs"), join(home, "status")];
  const output = Buffer.from(print());
  writeFileSync(input, output);
  writeFileSync(preload, notePeak(status));
  const run = spawn(process.execPath, ["--require", preload, COMMAND, "run", "--", "cat", input], {
    env: { PATH: process.env.PATH, AGENTBEACON_HOME: home },
  });
  const ended = Promise.all([once(run, "close"), run.stderr.toArray()]);
  const start = performance.now();
  let bytes = 0;
  for await (const chunk of run.stdout) {
    bytes += chunk.length;
    if (isReadSlowly) await sleep(5);
  }
  const [[code], complaint] = await ended;
  if (bytes !== output.length || code !== EXIT.errorResult) {
    throw new Error(`over ${name}, run passed on ${bytes} bytes and exited with ${code}: ${complaint.join("")}`);
  }
  const peak = (Number(/^VmHWM:\s+(\d+)/m.exec(readFileSync(status, "utf8"))?.[1]) * 1024) / 1e6;
  return {
    name: `\`run\` over 70 MB of ${name}`,
    measured: `${rounded(peak)} MB, in ${rounded((performance.now() - start) / 1000)} s`,
    target: `${MOST_MEGABYTES} MB`,
    met: peak <= MOST_MEGABYTES,
  };
}

export default function run(): Promise<Figure[]> {
  return withGateway({}, ({ http }) =>
    withFolder(async (home) => {
      saveConnection(home, { url: http, token: MACHINE.token, headers: {} });
      const figures: Figure[] = [];
      for (const output of OUTPUTS) figures.push(await measure(home, output));
      return figures;
    }),
  );
}
