import type { LinkEvents, Right } from "@agentbeacon/contract";

export type SendOnLink = <Name extends keyof LinkEvents>(name: Name, event: LinkEvents[Name]) => void;

/** One courier that listens on the event stream. A machine has several if containers share its token. */
export interface MachineLink {
  machine: string;
  /** The courier's own random name for this connection. */
  name: string;
  /** Those of its token. */
  rights: readonly Right[];
  send: SendOnLink;
}

/** The way from the gateway to its work machines, which open no port. */
export class MachineLinks {
  readonly #links = new Set<MachineLink>();

  /** Returns the function that closes it. */
  open(link: MachineLink): () => void {
    this.#links.add(link);
    link.send("link", {});
    return () => void this.#links.delete(link);
  }

  of(machine: string): MachineLink[] {
    return [...this.#links].filter((link) => link.machine === machine);
  }
}
