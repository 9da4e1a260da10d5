import type { LinkEvents, Right } from "@agentbeacon/contract";

export type SendOnLink = <Name extends keyof LinkEvents>(name: Name, event: LinkEvents[Name]) => void;

/** One courier that listens on the event stream. A machine has several if containers share its token. */
export interface MachineLink {
  machine: string;
  /** The courier's own random name for this connection. */
  name: string;
  /** Those of its token. */
  rights: readonly Right[];
  /** Its courier can show desktop notifications. */
  desktop?: boolean;
  send: SendOnLink;
}

/** The way from the gateway to its work machines, which open no port. */
export class MachineLinks {
  readonly #links = new Set<MachineLink>();
  #changed = (): void => {};

  /** Returns the function that closes it. */
  open(link: MachineLink): () => void {
    this.#links.add(link);
    link.send("link", {});
    this.#changed();
    return () => {
      this.#links.delete(link);
      this.#changed();
    };
  }

  /** Sets the one function that is called when a link has opened or closed. */
  onChange(listener: () => void): void {
    this.#changed = listener;
  }

  /** The oldest first. */
  all(): MachineLink[] {
    return [...this.#links];
  }

  of(machine: string): MachineLink[] {
    return this.all().filter((link) => link.machine === machine);
  }
}
