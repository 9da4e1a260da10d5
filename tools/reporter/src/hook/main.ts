import { fstatSync, readSync, writeFileSync } from "node:fs";
import { codeOf, UserError } from "@agentbeacon/contract";
import { homeFolder } from "@agentbeacon/contract/home";
import { parseWhole } from "#files";
import { type Fields, fields } from "../agents/payload.ts";
import { log } from "../log.ts";
import { salvage } from "./salvage.ts";
import { takeHook } from "./take-hook.ts";

// Whatever happens, this exits 0 and prints nothing but the status tool's rewrite or the person's answer: an agent
// feeds a hook's output to its model, and takes another exit code as a refusal.

const MB = 1_000_000;
const NOTABLE_BYTES = 8 * MB;
const MOST_BYTES = 64 * MB;
/** How many chunks of its start, and of its end, are searched in a payload that is over the limit. */
const EDGE_CHUNKS = 32;
const INPUT_PATIENCE_MS = 3000;

/** Reads without a stream, which would take longer to load than all the rest. Past the limit it keeps only the end. */
function readInput(): { chunks: Buffer[]; size: number } {
  const chunks: Buffer[] = [];
  let size = 0;
  if (fstatSync(0).isCharacterDevice()) return { chunks, size };
  for (let end = Date.now() + INPUT_PATIENCE_MS; Date.now() < end; ) {
    try {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(0, chunk);
      if (length === 0) break;
      size += length;
      chunks.push(chunk.subarray(0, length));
      if (size > MOST_BYTES) chunks.splice(EDGE_CHUNKS, chunks.length - 2 * EDGE_CHUNKS);
      else end = Date.now() + INPUT_PATIENCE_MS;
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  return { chunks, size };
}

function readPayload(warn: (problem: unknown) => void): { payload: Fields; isSalvaged?: boolean } {
  const { chunks, size } = readInput();
  if (size === 0) throw new UserError("standard input was empty, where the agent's JSON was expected.");
  if (size > NOTABLE_BYTES)
    warn(`the payload is too large to keep (${Math.round(size / MB)} MB), so only its event is reported.`);
  // The parser's own message would quote the payload.
  const json = new TextDecoder().decode(Buffer.concat(chunks));
  const payload = size > MOST_BYTES ? undefined : parseWhole(json);
  if (payload === fields(payload)) return { payload: fields(payload) };
  if (size <= MOST_BYTES)
    warn("standard input is not a JSON object, so only the texts that can be found in it are read.");
  return { payload: salvage(json), isSalvaged: true };
}

async function run(home: string, [named, event]: string[], warn: (problem: unknown) => void): Promise<void> {
  const { env, ppid: pid, execPath: node } = process;
  const at = Date.now();
  const { output, submit, wait } = takeHook({
    ...readPayload(warn),
    paths: { node, dist: __dirname, home },
    named,
    event,
    at,
    env,
    pid,
    warn,
  });
  // Not through process.stdout, which would load the streams.
  if (output !== undefined) writeFileSync(1, output);
  submit();
  await wait();
}

const args = process.argv.slice(2).flatMap((arg) => (arg.startsWith("--home=") ? ["--home", arg.slice(7)] : arg));
const [, givenHome] = args.includes("--home") ? args.splice(args.indexOf("--home"), 2) : [];
const home = homeFolder(givenHome ? { AGENTBEACON_HOME: givenHome } : process.env);
const warn = (problem: unknown): void => log(home, ["hook", ...args].join(" "), problem);
run(home, args, warn).catch(warn);
