import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "@agentbeacon/contract";
import type { Logger } from "pino";
import type { Bridge, Change } from "./bridge.ts";
import { assignLights, readCatalogue } from "./catalogue.ts";
import { Doubts } from "./doubts.ts";
import { Faults, HueFault } from "./faults.ts";
import type { Choice, HueFiles } from "./files.ts";
import type { Indication } from "./indication.ts";
import { type CommandOutcome, type Lamp, nextStep, UNTOUCHED } from "./lamp.ts";
import { looksLike } from "./look.ts";
import type { Light } from "./resources.ts";
import type { HueSettings } from "./settings.ts";

export interface DriverOptions {
  bridge: Bridge;
  file: HueFiles["lamps"];
  settings: HueSettings;
  log: Pick<Logger, "warn" | "info" | "debug">;
}

/** The bridge passes about ten commands a second to its lights. */
const COMMAND_GAP_MS = 105;
/** How long the bridge may take to report what it has accepted. */
const SETTLE_MS = 1500;
/** Keeps a bridge that hangs up at once from being asked in a tight loop. */
const STREAM_GAP_MS = 1000;
const RETRY = { firstMs: 250, bridgeMs: 10_000, lightMs: 60_000 };
const BRIDGE = "bridge";
const DISK = "disk";

const backoff = (failures: number, longestMs: number): number => Math.min(RETRY.firstMs * 2 ** failures, longestMs);

/**
 * Makes the lights show their indications, one request at a time. It queues lights, never commands, so only the newest
 * indication is sent. Each light is read before it is written, so a late or lost event cannot make it miss a look that
 * the person has set.
 */
export class Driver {
  readonly faults: Faults;
  /** The choice that governs each light. */
  lights = new Map<string, Choice>();
  readonly #options: DriverOptions;
  readonly #events = new EventEmitter<{ work: []; idle: [] }>();
  readonly #closing = new AbortController();
  /** When each light is next to be read and put right, in the order of their turns. */
  readonly #due = new Map<string, number>();
  /** When the bridge accepted each light's last command. No entry if it did not answer, or the light did not obey. */
  readonly #acceptedAt = new Map<string, number>();
  readonly #doubts = new Doubts();
  readonly #lightFailures = new Map<string, number>();
  #lamps: Record<string, Lamp> = {};
  #choices: Choice[] = [];
  #indications = new Map<string, Indication | null>();
  #streaming = false;
  #catalogueIsCurrent = false;
  #failures = 0;
  #nextCommandAt = 0;
  #nextStreamAt = 0;
  #running: Promise<void> | undefined;

  constructor(options: DriverOptions) {
    this.#options = options;
    this.faults = new Faults(options.log);
  }

  start(): void {
    this.#lamps = this.#options.file.read()?.lamps ?? {};
    this.#running = this.#run();
  }

  choose(choices: Choice[]): void {
    this.#choices = choices;
    this.#readAgain();
  }

  /** Sets the indication for each choice, by the choice's id. Returns whether any light has to change. */
  show(indications: Map<string, Indication | null>): boolean {
    const changed = [...this.lights].filter(
      ([, { id }]) => !isDeepStrictEqual(indications.get(id) ?? null, this.#indications.get(id) ?? null),
    );
    this.#indications = indications;
    for (const [id] of changed) this.#visitAt(id, 0);
    return changed.length > 0;
  }

  /** Resolves when all that can be done now is done, when the bridge fails, or after `limitMs`. */
  async untilIdle(limitMs: number): Promise<void> {
    const timeout = setTimeout(() => this.#events.emit("idle"), limitMs);
    const idle = once(this.#events, "idle");
    this.#events.emit("work");
    await idle;
    clearTimeout(timeout);
  }

  /** Stops, and leaves the lights as they are. The looks to restore stay on disk for the next start. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#options.bridge.close();
    this.#events.emit("work");
    await this.#running;
  }

  /** Restores every light to the person's look, as far as the bridge allows within `limitMs`, and closes. */
  async release(limitMs: number): Promise<void> {
    this.show(new Map());
    const anyToRestore = Object.values(this.#lamps).some(({ hold }) => hold);
    if (anyToRestore && !this.#bridgeIsDown()) await this.untilIdle(limitMs);
    await this.close();
  }

  #bridgeIsDown(): boolean {
    return this.faults.all().some(({ kind }) => kind === "absent" || kind === "certificate" || kind === "key");
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        await this.#work();
      } catch (error) {
        if (signal.aborted) return;
        const remedy = "This is a bug in AgentBeacon: please report it.";
        const fault = error instanceof HueFault ? error : new HueFault("refused", `${messageOf(error)}.`, remedy);
        this.faults.raise(BRIDGE, fault);
        if (fault.kind !== "busy") this.#events.emit("idle");
        await this.#pause(Math.max(fault.retryAfterMs, backoff(this.#failures++, RETRY.bridgeMs)));
      }
    }
  }

  async #pause(ms: number): Promise<void> {
    const { signal } = this.#closing;
    if (ms <= 0) return;
    await sleep(Math.ceil(ms), undefined, { signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  async #work(): Promise<void> {
    if (!this.#streaming) return this.#openStream();
    if (!this.#catalogueIsCurrent) return this.#readCatalogue();
    const [id] = [...this.#due].find(([, at]) => at <= performance.now()) ?? [];
    if (id !== undefined) return this.#attend(id);

    this.#bridgeAnswered();
    if ([...this.#due.keys()].every((waiting) => this.faults.has(waiting))) this.#events.emit("idle");
    const wait = Math.ceil(Math.min(...this.#due.values()) - performance.now());
    const timer = this.#due.size > 0 ? setTimeout(() => this.#events.emit("work"), Math.max(1, wait)) : undefined;
    await once(this.#events, "work");
    clearTimeout(timer);
  }

  #bridgeAnswered(): void {
    this.#failures = 0;
    this.faults.clear(BRIDGE);
  }

  async #openStream(): Promise<void> {
    const { bridge, log } = this.#options;
    await this.#pause(this.#nextStreamAt - performance.now());
    await bridge.follow(
      (change) => this.#changed(change),
      (cause) => {
        log.debug(`The Hue event stream ended${cause ? `: ${messageOf(cause)}` : "."}`);
        this.#streaming = false;
        this.#readAgain();
      },
    );
    this.#streaming = true;
    this.#nextStreamAt = performance.now() + STREAM_GAP_MS;
  }

  #changed({ event, type, id }: Change): void {
    // A light that is back within reach should not wait out its backoff.
    if (type === "zigbee_connectivity")
      for (const light of [...this.#lightFailures.keys(), ...this.#doubts.reconsider()]) this.#visitAt(light, 0);
    else if (type === "room" || type === "zone" || (type === "light" && event !== "update")) this.#readAgain();
    else if (type === "light" && (this.#lamps[id]?.hold || this.#indicationOf(id)) && !this.faults.has(id))
      this.#visitAt(id, 0);
  }

  #readAgain(): void {
    this.#catalogueIsCurrent = false;
    this.#events.emit("work");
  }

  async #readCatalogue(): Promise<void> {
    this.#catalogueIsCurrent = true;
    const catalogue = await readCatalogue(this.#options.bridge).catch((error: unknown) => {
      this.#catalogueIsCurrent = false;
      throw error;
    });
    const { lights, lost } = assignLights(catalogue, this.#choices);
    this.lights = lights;
    const present = new Set(catalogue.map(({ id }) => id));
    await this.#store(Object.fromEntries(Object.entries(this.#lamps).filter(([id]) => present.has(id))));
    const inUse = new Set([...lights.keys(), ...Object.keys(this.#lamps).filter((id) => this.#lamps[id]?.hold)]);
    for (const id of inUse) this.#visitAt(id, 0);

    const stillOpen = new Set([BRIDGE, DISK, ...inUse, ...lost.map(({ id }) => id)]);
    for (const subject of this.faults.subjects()) if (!stillOpen.has(subject)) this.faults.clear(subject);
    for (const { id, kind, name } of lost) {
      const detail = `The Hue ${kind} "${name}" ${present.has(id) ? "has no lights" : "is no longer on the bridge"}.`;
      this.faults.raise(id, new HueFault("deleted", detail, "Choose again with `agentbeacon hue use`."));
    }
  }

  #indicationOf(id: string): Indication | null {
    return this.#indications.get(this.lights.get(id)?.id ?? "") ?? null;
  }

  #visitAt(id: string, at: number): void {
    this.#due.set(id, Math.min(at, this.#due.get(id) ?? at));
    this.#events.emit("work");
  }

  /** Puts one light right. A fault of that light alone is retried later, so that it does not hold up the others. */
  async #attend(id: string): Promise<void> {
    await this.#pause(this.#nextCommandAt - performance.now());
    this.#due.delete(id);
    try {
      await this.#visit(id, await this.#options.bridge.light(id));
      if (this.#doubts.open.has(id)) return;
      this.#lightFailures.delete(id);
      this.faults.clear(id);
    } catch (error) {
      if (!(error instanceof HueFault && ["deleted", "refused", "unreached"].includes(error.kind))) {
        this.#visitAt(id, 0);
        throw error;
      }
      if (error.kind === "deleted") {
        await this.#readCatalogue();
        this.#due.delete(id);
        if (!this.lights.has(id) && !this.#lamps[id]?.hold) return void this.#lightFailures.delete(id);
      }
      const failures = (this.#lightFailures.get(id) ?? 0) + 1;
      this.#lightFailures.set(id, failures);
      this.faults.raise(id, error);
      this.#visitAt(id, performance.now() + backoff(failures, RETRY.lightMs));
    }
  }

  async #visit(id: string, light: Light): Promise<void> {
    const acceptedAt = this.#acceptedAt.get(id);
    const settledAt = (acceptedAt ?? 0) + SETTLE_MS;
    let outcome: CommandOutcome = "unknown";
    if (acceptedAt !== undefined) outcome = performance.now() < settledAt ? "fresh" : "accepted";
    if (!(await this.#resolveDoubt(light, outcome))) return this.#visitAt(id, settledAt);
    const repeat = this.#doubts.takeRepeat(light);
    if (repeat) {
      if ((await this.#command(id, repeat.body)) === undefined) this.#doubts.forget(id);
      return this.#visitAt(id, 0);
    }

    const known = this.#lamps[id] ?? UNTOUCHED;
    const { lamp, send, unsettled } = nextStep(known, light, outcome, this.#indicationOf(id), this.#options.settings);
    if (unsettled) return this.#visitAt(id, settledAt);
    await this.#store({ ...this.#lamps, [id]: lamp });
    if (!send) return;

    const warning = await this.#command(id, send.body);
    this.#doubts.answered(light, send, warning);
    if (warning === undefined) await this.#store({ ...this.#lamps, [id]: send.lampAfter });
    if (this.#lamps[id]?.hold || this.#indicationOf(id)) this.#visitAt(id, 0);
  }

  /** Returns the bridge's warning, if it gave one. */
  async #command(id: string, body: object): Promise<string | undefined> {
    this.#acceptedAt.delete(id);
    this.#nextCommandAt = performance.now() + COMMAND_GAP_MS;
    const [warning] = await this.#options.bridge.command(id, body);
    this.#bridgeAnswered();
    this.#acceptedAt.set(id, performance.now());
    return warning;
  }

  /** Judges a warned command by how the light now looks. False while it is too early to say. */
  async #resolveDoubt(light: Light, outcome: CommandOutcome): Promise<boolean> {
    const { id, metadata } = light;
    const doubt = this.#doubts.open.get(id);
    if (!doubt) return true;
    const obeyed = looksLike(light, doubt.send.look);
    if (!obeyed && outcome === "fresh") return false;
    this.#doubts.open.delete(id);
    if (obeyed) {
      await this.#store({ ...this.#lamps, [id]: doubt.send.lampAfter });
      return true;
    }
    this.#acceptedAt.delete(id);
    const detail = `The Hue light ${JSON.stringify(metadata.name)} did not take a command: ${doubt.warning}.`;
    throw new HueFault("unreached", detail, "Check that it has power, and is within range of the bridge.");
  }

  /**
   * Saves what is remembered of the lights. If that fails, as on a full disk, the driver goes on from memory so that
   * the lamp still works.
   */
  async #store(lamps: Record<string, Lamp>): Promise<void> {
    if (this.#closing.signal.aborted || (isDeepStrictEqual(lamps, this.#lamps) && !this.faults.has(DISK))) return;
    this.#lamps = lamps;
    try {
      await this.#options.file.write({ lamps });
      this.faults.clear(DISK);
    } catch (error) {
      const detail = `The Hue lights could not be put back after a crash: ${messageOf(error)}.`;
      this.faults.raise(DISK, new HueFault("storage", detail, "Free some space, or mend the folder's permissions."));
    }
  }
}
