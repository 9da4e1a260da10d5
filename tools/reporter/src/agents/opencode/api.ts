// The calls that answer OpenCode, through the client that it gives its plugins. Its terminal opens no port.
import { type Fields, fields, list, text } from "../payload.ts";

export interface PluginContext {
  directory?: string;
  /** The root of the repository. */
  worktree?: string;
  /** OpenCode's client for its own API. */
  client?: unknown;
}

/** OpenCode did not behave as the release that this was written for. */
export class ChangedInterface extends Error {}

/** An answer to one request, as OpenCode takes it. */
export interface Posting {
  url: string;
  body: Fields;
}

function methodOf(client: unknown, member: string, name: string): (options: Fields) => Promise<Fields> {
  const owner = fields(fields(client)[member]);
  const method = owner[name];
  if (typeof method !== "function") throw new ChangedInterface(`its plugins' client has no ${member}.${name}.`);
  return async (options) => fields(await method.call(owner, options));
}

const statusOf = ({ response }: Fields): unknown => fields(response).status;

export class OpenCodeApi {
  /** A private member. The public ones can neither answer a question nor give a denial its reason. */
  readonly #post;
  readonly #messages;
  readonly #prompt;

  /** Throws unless the client has all that answering needs. */
  constructor(client: unknown) {
    this.#post = methodOf(client, "_client", "post");
    this.#messages = methodOf(client, "session", "messages");
    this.#prompt = methodOf(client, "session", "promptAsync");
  }

  /** Whether OpenCode took the answer. False if the request was no longer open. */
  async answer(id: string, { url, body }: Posting): Promise<boolean> {
    const result = await this.#post({ url, body });
    // A status alone proves nothing: an unknown route can give a 404 too, or the web app's page with a 200.
    if (result.data === true) return true;
    if (statusOf(result) === 404 && fields(result.error).requestID === id) return false;
    throw new ChangedInterface(`it did not confirm the answer to a dialog (status ${statusOf(result)}).`);
  }

  /** Begins a turn. A `synthetic` text is one that the person did not type as a prompt. */
  async prompt(id: string, part: { text: string; synthetic?: boolean }): Promise<void> {
    // Without an agent, a planning session would begin to build. The last user message has the present one, also
    // after a plan's approval, which changes it and tells no plugin.
    const history = await this.#messages({ path: { id } });
    if (statusOf(history) === 404) throw new Error("the session is gone.");
    const messages = list(history.data).map(({ info }) => fields(info));
    const { agent, model } = messages.findLast(({ role }) => role === "user") ?? {};
    const { providerID, modelID, variant } = fields(model);
    if (!text(agent) || !text(modelID)) throw new ChangedInterface("it does not name a session's agent and model.");
    const body = { agent, model: { providerID, modelID }, variant, parts: [{ type: "text", ...part }] };
    const status = statusOf(await this.#prompt({ path: { id }, body }));
    if (status !== 204) throw new ChangedInterface(`it did not take a prompt (status ${status}).`);
  }
}
