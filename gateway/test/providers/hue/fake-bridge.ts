import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { text } from "node:stream/consumers";
import { type Certificate, makeCertificate } from "./certificates.ts";
import { applyPut, type FakeLight, type Model, makeLight, type Put, putSchema } from "./fake-lights.ts";

export const BRIDGE_ID = "001788fffe123456";
export const ROOT = makeCertificate("root-bridge");
export const SIGNED = makeCertificate(BRIDGE_ID, ROOT);

const HTML =
  "<!DOCTYPE html><html><body><div class='error'>Oops, there appears to be no lighting here</div></body></html>";
/** Ten commands a second, and one more for the jitter between sending and arriving. */
const COMMANDS_A_SECOND = 11;
const REQUESTS_AT_ONCE = 3;

interface Group {
  id: string;
  type: "room" | "zone";
  metadata: { name: string };
  children: { rid: string; rtype: string }[];
}

/** A Hue bridge on 127.0.0.1, written from the published CLIP v2 API. */
export class FakeBridge extends EventEmitter<{ command: [Put] }> {
  port = 0;
  readonly keys = new Set(["the-key"]);
  buttonPressed = false;
  /** Answers this many more commands with 429. */
  busyFor = 0;
  /** Holds back the event stream's messages, which a real bridge gathers for up to a second. */
  eventDelayMs = 0;
  readonly outOfReach = new Set<FakeLight>();
  /** Lights that obey, although the bridge warns that they may not, as it does for IKEA's and Innr's. */
  readonly doubted = new Set<FakeLight>();
  /** The commands that were carried out. */
  readonly commands: { light: string; put: Put }[] = [];
  /** Every request's method and path, with the status of its answer. */
  readonly requests: string[] = [];
  /** How often a rate limit was really broken. */
  overruns = 0;
  readonly #server: Server;
  readonly #resources: (FakeLight | Group)[] = [];
  readonly #streams = new Set<ServerResponse>();
  readonly #sockets = new Set<Socket>();
  #commandTimes: number[] = [];
  #active = 0;

  constructor(certificate: Certificate = SIGNED) {
    super();
    this.#server = createServer(certificate, (request, response) => void this.#serve(request, response));
    this.#server.on("connection", (socket: Socket) => this.#sockets.add(socket));
  }

  async start(): Promise<this> {
    await once(this.#server.listen(this.port, "127.0.0.1"), "listening");
    this.port = (this.#server.address() as AddressInfo).port;
    return this;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  present(certificate: Certificate): void {
    this.#server.setSecureContext(certificate);
  }

  addLight(name: string, model: Model = "colour"): FakeLight {
    const light = makeLight(randomUUID(), name, model);
    this.#resources.push(light);
    this.#announce("add", light);
    return light;
  }

  addGroup(type: Group["type"], name: string, lights: FakeLight[]): Group {
    const group = { id: randomUUID(), type, metadata: { name }, children: [] };
    this.#resources.push(group);
    for (const light of lights) this.join(group, light);
    return group;
  }

  join(group: Group, light: FakeLight): void {
    group.children.push(group.type === "room" ? light.owner : { rid: light.id, rtype: "light" });
    this.#announce("update", { id: group.id, type: group.type, children: group.children });
  }

  remove(light: FakeLight): void {
    this.#resources.splice(this.#resources.indexOf(light), 1);
    this.#announce("delete", { id: light.id, type: "light" });
  }

  /** Says that the bridge hears the light again. */
  reconnect(light: FakeLight): void {
    this.#announce("update", {
      id: randomUUID(),
      type: "zigbee_connectivity",
      owner: light.owner,
      status: "connected",
    });
  }

  /** A switch, the app, or a command. */
  change(light: FakeLight, put: Put): string[] {
    const was = structuredClone(light);
    const errors = applyPut(light, put);
    const changed = Object.entries(light).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(was[name as keyof FakeLight]),
    );
    if (changed.length > 0) this.#announce("update", { id: light.id, type: "light", ...Object.fromEntries(changed) });
    return errors;
  }

  #announce(type: string, resource: object): void {
    const events = JSON.stringify([{ creationtime: new Date(), id: randomUUID(), type, data: [resource] }]);
    const streams = [...this.#streams];
    setTimeout(() => {
      for (const stream of streams) stream.write(`id: ${Math.floor(Date.now() / 1000)}:0\ndata: ${events}\n\n`);
    }, this.eventDelayMs).unref();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = `${request.method} ${request.url}`;
    const known = this.keys.has(String(request.headers["hue-application-key"]));
    if (route === "GET /eventstream/clip/v2" && known) {
      response.writeHead(200, { "content-type": "text/event-stream" }).write(": hi\n\n");
      this.#streams.add(response.on("close", () => this.#streams.delete(response)));
      return;
    }
    const crowded = ++this.#active > REQUESTS_AT_ONCE;
    const body = await text(request).catch(() => null);
    this.#active--;
    if (body === null) return;
    if (crowded) this.overruns++;
    const [status, answer] = crowded ? [429, HTML] : this.#answer(route, known, body);
    this.requests.push(`${route} ${status}`);
    response.writeHead(status, { "content-type": answer === HTML ? "text/html" : "application/json" });
    response.end(answer === HTML ? HTML : JSON.stringify(answer));
  }

  #answer(route: string, known: boolean, body: string): [number, unknown] {
    if (route === "GET /api/config")
      return [200, { name: "Hue Bridge", bridgeid: BRIDGE_ID.toUpperCase(), modelid: "BSB002" }];
    if (route === "POST /api") return [200, [this.#pair(JSON.parse(body).devicetype)]];
    if (!known) return [403, HTML];
    const [, method, type, id] = /^(GET|PUT) \/clip\/v2\/resource\/(\w+)(?:\/(.+))?$/.exec(route) ?? [];
    const data = this.#resources.filter((resource) => resource.type === type && (!id || resource.id === id));
    if (!method || (id && data.length === 0)) return [404, { errors: [{ description: "Not Found" }], data: [] }];
    return method === "GET" ? [200, { errors: [], data }] : this.#command(data[0] as FakeLight, body);
  }

  #pair(devicetype: unknown): object {
    if (!/^[^#]{1,20}#.{1,19}$/.test(String(devicetype)))
      return { error: { type: 7, address: "/devicetype", description: "invalid value for parameter, devicetype" } };
    if (!this.buttonPressed) return { error: { type: 101, address: "", description: "link button not pressed" } };
    const username = randomUUID();
    this.keys.add(username);
    return { success: { username } };
  }

  #command(light: FakeLight, body: string): [number, unknown] {
    const now = performance.now();
    this.#commandTimes = [...this.#commandTimes.filter((at) => at > now - 1000), now];
    const tooFast = this.#commandTimes.length > COMMANDS_A_SECOND;
    if (tooFast) this.overruns++;
    if (tooFast || this.busyFor-- > 0) return [429, HTML];
    const put = putSchema.safeParse(JSON.parse(body)).data;
    if (!put || Object.keys(put).some((feature) => !(feature in light)))
      return [400, { errors: [{ description: "invalid body for this light" }], data: [] }];

    const unreached = this.outOfReach.has(light);
    const errors = unreached ? [] : this.change(light, put);
    if (unreached || this.doubted.has(light))
      errors.push("device (light) has communication issues, command (.on) may not have effect");
    if (!unreached) this.commands.push({ light: light.metadata.name, put });
    this.emit("command", put);
    const answer = {
      errors: errors.map((description) => ({ description })),
      data: [{ rid: light.id, rtype: "light" }],
    };
    return [errors.length > 0 ? 207 : 200, answer];
  }
}
