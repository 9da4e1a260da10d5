import { codeOf } from "@agentbeacon/contract";
import type { Environment } from "@agentbeacon/contract/home";
import { proxyVariables } from "../settings.ts";

const MOST_REMEMBERED = 8;

/**
 * Chooses whose proxy variables a courier goes by. Its own may be from another network, and hooks disagree: an editor
 * may lack the shell's variables, and one project may have a proxy that has since stopped. So it takes the latest
 * hook's, and while those fail it tries the others that it has seen, in turn. It never goes a way that nobody named.
 */
export class ProxyChoice {
  /** Each set of variables as JSON, the latest last, with the number of its last failure, or 0. */
  readonly #known = new Map<string, number>();
  #failures = 0;
  #lastWorked?: string;

  /** Takes environments from the oldest to the latest. */
  learn(environments: readonly Environment[]): void {
    for (const env of environments) {
      const key = JSON.stringify(proxyVariables(env));
      const failure = this.#known.get(key) ?? 0;
      this.#known.delete(key);
      this.#known.set(key, failure);
    }
    for (const key of [...this.#known.keys()].slice(0, -MOST_REMEMBERED)) {
      if (key !== this.#lastWorked) this.#known.delete(key);
    }
  }

  /** Makes the call with the variables that failed longest ago, if ever. */
  async use<T>(call: (variables: Environment) => Promise<T>): Promise<T> {
    const [key = "{}"] = [...this.#known].reverse().sort(([, a], [, b]) => a - b)[0] ?? [];
    try {
      const result = await call(JSON.parse(key));
      this.#known.set(key, 0);
      this.#lastWorked = key;
      return result;
    } catch (error) {
      if (codeOf(error) === "unreachable") this.#known.set(key, ++this.#failures);
      throw error;
    }
  }
}
