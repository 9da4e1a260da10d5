import type { Step } from "./lamp.ts";
import { type Command, looksLike } from "./look.ts";
import type { Light } from "./resources.ts";

/** A command that the bridge took, with a warning that it may have no effect. */
export interface Doubt {
  send: NonNullable<Step["send"]>;
  warning: string;
}

/**
 * The bridge gives the same warning for a light that has no power as for IKEA's and Innr's, which obey. So the warning
 * decides nothing: a command counts once the light is reported to look as the command says.
 */
export class Doubts {
  /** By light: the warned command whose effect has not been seen yet. */
  readonly open = new Map<string, Doubt>();
  readonly #believed = new Map<string, Command>();
  readonly #toRepeat = new Set<string>();

  /** Notes the bridge's answer to a command. `light` is as it was before. */
  answered(light: Light, send: Doubt["send"], warning: string | undefined): void {
    if (warning !== undefined) this.open.set(light.id, { send, warning });
    // A pulse changes no look, so it neither replaces the command before it nor is worth repeating.
    if (looksLike(light, send.look)) return;
    if (warning === undefined) this.forget(light.id);
    else this.#believed.set(light.id, send);
  }

  /**
   * Call when a light has come within reach. The bridge may have reported a look that never got to it, so each warned
   * command is due once more. Returns the lights that they were for.
   */
  reconsider(): string[] {
    for (const id of this.#believed.keys()) this.#toRepeat.add(id);
    return [...this.#toRepeat];
  }

  /** The command to send again, unless the light has been changed since. */
  takeRepeat(light: Light): Command | undefined {
    if (!this.#toRepeat.delete(light.id)) return undefined;
    const command = this.#believed.get(light.id);
    if (command && looksLike(light, command.look)) return command;
    this.forget(light.id);
    return undefined;
  }

  /** There is nothing more to repeat for this light. */
  forget(id: string): void {
    this.#believed.delete(id);
  }
}
