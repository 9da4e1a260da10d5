import { type Fields, fields, text } from "../payload.ts";
import type { Request, ToolCall } from "./requests.ts";

/** The session that an event or a callback is about. */
export function sessionIn({ properties, input }: Fields): string | undefined {
  return text(fields(properties).sessionID, fields(input).sessionID, fields(fields(properties).info).id);
}

/**
 * The requests that OpenCode has open, and the tool calls that could raise one. It touches no file, and is kept while
 * answering is off too: a request from before it was turned on would be rejected along with a later one.
 */
export class OpenRequests {
  readonly #requests = new Map<string, Request>();
  readonly #calls = new Map<string, ToolCall[]>();

  get(id: string): Request | undefined {
    return this.#requests.get(id);
  }

  forget(id: string): void {
    this.#requests.delete(id);
  }

  /** Whether it is its session's only request. Rejecting one of several rejects them all. */
  isAlone({ id, session }: Request): boolean {
    return [...this.#requests.values()].every((other) => other.id === id || other.session !== session);
  }

  note(payload: Fields): void {
    const type = String(payload.type);
    if (type === "hook:dispose") this.#requests.clear();
    const session = sessionIn(payload);
    if (!session) return;
    const [properties, input] = [fields(payload.properties), fields(payload.input)];
    const calls = this.#calls.get(session) ?? [];
    const dropCall = (args: unknown): unknown =>
      this.#calls.set(
        session,
        calls.filter((call) => call.args !== args),
      );

    if (type === "hook:tool.execute.before") {
      const call = { id: input.callID, tool: String(input.tool), args: fields(fields(payload.output).args) };
      this.#calls.set(session, [...calls, call]);
    } else if (type === "hook:tool.execute.after") {
      dropCall(input.args);
    } else if (type.endsWith(".asked")) {
      const id = text(properties.id);
      // Some providers give several calls one id.
      const [call, twin] = calls.filter((each) => each.id === fields(properties.tool).callID);
      if (id && !this.get(id)) this.#requests.set(id, { id, session, type, properties, call: twin ? undefined : call });
    } else if (type.endsWith(".replied") || type.endsWith(".rejected")) {
      const id = String(properties.requestID);
      // A call that fails has no `after`.
      if (properties.reply === "reject") dropCall(this.get(id)?.call?.args);
      this.forget(id);
    } else if (type === "session.idle" || type === "session.deleted") {
      // No event closes the requests of a turn that is interrupted.
      for (const request of this.#requests.values()) if (request.session === session) this.forget(request.id);
      this.#calls.delete(session);
    }
  }
}
