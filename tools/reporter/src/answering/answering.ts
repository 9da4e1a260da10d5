import type { Agent } from "@agentbeacon/contract";
import { COURIER_ANSWERERS } from "../agents/answerers.ts";
import type { Watch } from "../courier/watches.ts";
import type { CourierAnswerer, Surroundings } from "./answerer.ts";
import { AskCarrier, type CarrierParts } from "./carrier.ts";
import { answeringFault, type SavedGateway, savedGatewayOf } from "./mode.ts";
import { Replies } from "./replies.ts";

/** All that a courier does for answering. While that is off, it only reads the setting now and then. */
export class Answering {
  readonly #surroundings: Surroundings;
  readonly #carrier: AskCarrier;
  readonly #replies: Replies;
  readonly #answerers = new Map<string, CourierAnswerer>();
  #mode: SavedGateway["mode"] = "off";

  constructor(parts: CarrierParts & Surroundings) {
    this.#surroundings = parts;
    this.#carrier = new AskCarrier(parts);
    this.#replies = new Replies(parts);
  }

  get needsLink(): boolean {
    return this.#isOn || this.#carrier.hasAsks;
  }

  get #isOn(): boolean {
    return this.#mode !== "off";
  }

  get isBusy(): boolean {
    return this.#carrier.isBusy;
  }

  start(): void {
    this.#carrier.start();
  }

  async stop(): Promise<void> {
    this.#replies.stop();
    for (const answerer of this.#answerers.values()) answerer.stop?.();
    await this.#carrier.stop();
  }

  readSetting(): void {
    const { spool } = this.#surroundings;
    this.#mode = savedGatewayOf(spool)?.mode ?? "off";
    for (const [agent, create] of Object.entries(COURIER_ANSWERERS)) {
      const isOn = this.#isOn && !answeringFault(spool.home, agent as Agent);
      if (isOn === this.#answerers.has(agent)) continue;
      this.#answerers.get(agent)?.stop?.();
      if (isOn) this.#answerers.set(agent, create(this.#surroundings));
      else this.#answerers.delete(agent);
    }
  }

  /** The gateway has taken a batch. */
  delivered(): void {
    this.#carrier.offerAgain();
  }

  look(watches: Watch[]): void {
    for (const [name, answerer] of this.#answerers) answerer.follow?.(watches.filter(({ agent }) => agent === name));
    this.#replies.follow(this.#mode === "all" ? watches : [], ({ agent }) => this.#answerers.get(agent));
    this.#carrier.look(this.#isOn);
  }
}
