// Neither a hook nor the daemon gives all the inputs of a shell command, or a question's answer. The transcript does.
import { parseWhole } from "#files";
import { type Fields, fields, list, text } from "../payload.ts";
import { lastTurn } from "./transcript.ts";

interface Call {
  id: unknown;
  input: Fields;
  /** Absent until it has returned. */
  output?: unknown;
}

/** The last turn's calls of tools. Those that a model's own script makes are not among them. */
export function callsIn(transcript: string | undefined): Call[] {
  const items = lastTurn(transcript).map(({ payload }) => fields(payload));
  return items
    .filter(({ type }) => type === "function_call")
    .map(({ call_id: id, arguments: input }) => ({
      id,
      input: fields(parseWhole(String(input))),
      output: items.find(({ type, call_id }) => type === "function_call_output" && call_id === id)?.output,
    }));
}

/** The source of each of the last turn's scripts that may still be running. One can return, and go on in the background. */
export function openScriptsIn(transcript: string | undefined): string[] {
  const items = lastTurn(transcript).map(({ payload }) => fields(payload));
  const hasEnded = (id: unknown): boolean =>
    items.some(
      ({ type, call_id, output }) =>
        type === "custom_tool_call_output" &&
        call_id === id &&
        /^Script (?:completed|failed|terminated)/.test(text(output, list(output)[0]?.text) ?? ""),
    );
  return items
    .filter(({ type, name, call_id }) => type === "custom_tool_call" && name === "exec" && !hasEnded(call_id))
    .map(({ input }) => String(input));
}

/**
 * A shell command's inputs besides its text, folder and explanation. They are not known of a script's call, and Codex
 * may try any approved command again outside its sandbox, so the most that a yes can allow is always said.
 */
export function shellFlags(call: Call | undefined): Fields {
  const { cmd: _cmd, workdir: _workdir, justification: _justification, ...flags } = call?.input ?? {};
  return { ...flags, sandbox: "may run outside it" };
}
