import type { Health, Right, WhoAmI } from "@agentbeacon/contract";
import { LIMITS, messageOf, parseInput, RIGHTS, UserError } from "@agentbeacon/contract";
import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono, MiddlewareHandler } from "hono";
import { getCookie } from "hono/cookie";
import type { Logger } from "pino";
import type { z } from "zod";
import type { Access, Caller } from "../auth/access.ts";
import type { Buttons } from "../auth/buttons.ts";
import type { Throttle } from "../auth/throttle.ts";
import type { Engine } from "../engine/engine.ts";
import type { Settings } from "../settings.ts";
import type { Database } from "../store/database.ts";
import type { Guard } from "../store/guard.ts";

export interface AppEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}
export type App = Hono<AppEnv>;

/** What routes are built from. */
export interface Services {
  engine: Engine;
  database: Database;
  guard: Guard;
  access: Access;
  buttons: Buttons;
  throttle: Throttle;
  settings: Settings;
  log: Logger;
  /** Fires when the gateway begins to stop, so that open streams end. */
  stopping: AbortSignal;
  mqtt(): WhoAmI["mqtt"];
  health(): Health;
}

/** Holds a browser's viewer token. */
export const LOGIN_COOKIE = "agentbeacon";

function lacks({ kind }: Caller, right: Right): UserError {
  const remedies: Partial<Record<Right, string>> = {
    answer: " On the gateway's own machine, `agentbeacon open --answer` logs in a device that may.",
    ...(kind === "viewer" && { report: " Use a machine's.", manage: " Use a machine's." }),
  };
  return new UserError(`this ${kind} token may not ${RIGHTS[right]}.${remedies[right] ?? ""}`, "forbidden");
}

/** Lets through a caller who has all of these rights. With none, any valid token will do. */
export function allow({ access, throttle }: Services, ...rights: Right[]): MiddlewareHandler<AppEnv> {
  return (c, next) => {
    const { headers, socket } = c.env.incoming;
    const secret = /^Bearer\s+(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? getCookie(c, LOGIN_COOKIE);
    const caller = secret ? access.identify(secret) : null;
    if (!caller) {
      if (throttle.fail(socket.remoteAddress))
        throw new UserError("too many wrong tokens from this address.", "too_many_attempts");
      throw new UserError(
        `Authorization: ${secret ? "this token is not valid" : "send a token as `Bearer TOKEN`"}.`,
        "unauthorized",
      );
    }
    const missing = rights.find((right) => !caller.rights.includes(right));
    if (missing) throw lacks(caller, missing);
    c.set("caller", caller);
    return next();
  };
}

const tooLarge = (): UserError =>
  new UserError("body: it is over the limit of 1 MiB. Send a shorter message.", "body_too_large");

/** Reads the body straight from Node's request: building a web Request first would double the cost of a report. */
function readBytes({ incoming }: HttpBindings): Promise<Buffer> {
  if (Number(incoming.headers["content-length"]) > LIMITS.bodyBytes) return Promise.reject(tooLarge());
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    incoming.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > LIMITS.bodyBytes) reject(tooLarge());
      else chunks.push(chunk);
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks)));
    incoming.on("error", (error) => reject(new UserError(`body: it did not arrive whole (${error.message}).`)));
  });
}

const decoder = new TextDecoder();

/** An empty body is an empty object. */
export async function readJson(c: Context<AppEnv>): Promise<unknown> {
  const text = decoder.decode(await readBytes(c.env));
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new UserError(`body: it is not valid JSON in UTF-8 (${messageOf(error)}).`, "invalid_json");
  }
}

export async function readBody<T extends z.ZodType>(c: Context<AppEnv>, schema: T): Promise<z.output<T>> {
  return parseInput(schema, await readJson(c));
}
