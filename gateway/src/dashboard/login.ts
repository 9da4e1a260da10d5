import { randomBytes } from "node:crypto";
import {
  type LoginLinkAnswer,
  type LoginState,
  loginLinkRequestSchema,
  loginRequestSchema,
  UserError,
} from "@agentbeacon/contract";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { iso } from "#rules";
import { addressForOthers } from "../addresses.ts";
import type { Caller } from "../auth/access.ts";
import { type App, type AppEnv, allow, LOGIN_COOKIE, readBody, type Services } from "../http/request.ts";
import { findAnswerLink, idOfLink, LINK_LASTS_MS, spendAnswerLink } from "../store/answer-links.ts";

const LINKS_KEPT = 100;

/** The longest that browsers keep a cookie. Every visit starts it again. */
const COOKIE_SECONDS = 400 * 86_400;

/** Android and the iPad also claim to be Linux and a Mac, so the order matters. */
const DEVICES = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

interface Link {
  /** Absent for a link of `open --answer`, which no machine can make. */
  machine?: Caller;
  name?: string;
  history: boolean;
  expiresAt: number;
}

/** A link with more time left than any is given was made before the clock was put back, and counts as expired. */
const isFresh = ({ expiresAt }: Link, now: number): boolean => expiresAt >= now && expiresAt - now <= LINK_LASTS_MS;

/** Such as `iphone-3fa9c1`, so that `token list` shows which is which. */
function nameOfBrowser(userAgent = ""): string {
  const device = DEVICES.find((name) => userAgent.includes(name)) ?? "browser";
  return `${device.toLowerCase()}-${randomBytes(3).toString("hex")}`;
}

/**
 * Sets the login cookie. Behind a proxy that ends TLS the request looks like HTTP, so the browser's own headers decide
 * whether the cookie is `Secure`.
 */
function keepCookie(c: Context<AppEnv>, token: string): void {
  const secure = (c.req.header("origin") ?? c.req.header("referer") ?? c.req.url).startsWith("https:");
  setCookie(c, LOGIN_COOKIE, token, { httpOnly: true, sameSite: "Strict", secure, maxAge: COOKIE_SECONDS });
}

/**
 * Logs browsers in by one-time links. A link's code is in its fragment, which no server sees, and is used up only when
 * the person presses the page's button.
 */
export function addLogin(app: App, services: Services): void {
  const { access, database, engine, settings, throttle } = services;
  const links = new Map<string, Link>();
  const browserOf = (c: Context<AppEnv>): Caller | null => access.identify(getCookie(c, LOGIN_COOKIE) ?? "");
  const stateOf = (caller: Caller | null): LoginState => ({
    viewer: caller && { name: caller.name, history: caller.rights.includes("history"), rights: [...caller.rights] },
    notice: settings.dashboardNotice,
  });
  function refuseTooMany(c: Context<AppEnv>): void {
    if (throttle.fail(c.env.incoming.socket.remoteAddress))
      throw new UserError("too many wrong tokens from this address. Try again in a minute.", "too_many_attempts");
  }

  function usableLink(c: Context<AppEnv>, id: string): Link {
    const link: Link | undefined = links.get(id) ?? findAnswerLink(database, id);
    const now = link?.machine ? engine.clock.now() : engine.clock.wall();
    if (link && isFresh(link, now) && (!link.machine || access.isValid(link.machine))) return link;
    refuseTooMany(c);
    throw new UserError(
      "this link has been used, or is too old. Run `agentbeacon open` for a new one.",
      "unauthorized",
    );
  }

  app.post("/api/v1/login-links", allow(services, "manage"), async (c) => {
    const { name, history = true } = await readBody(c, loginLinkRequestSchema);
    const code = randomBytes(16).toString("base64url");
    const expiresAt = engine.clock.now() + LINK_LASTS_MS;
    links.set(idOfLink(code), { machine: c.var.caller, name, history, expiresAt });
    for (const id of [...links.keys()].slice(0, -LINKS_KEPT)) links.delete(id);
    const address = addressForOthers(settings, c.env.incoming.socket.localPort ?? settings.httpPort);
    return c.json<LoginLinkAnswer>({ code, expiresAt: iso(expiresAt), address, configured: !!settings.publicUrl }, 201);
  });

  app.post("/api/v1/login/check", async (c) => {
    const { expiresAt } = usableLink(c, idOfLink((await readBody(c, loginRequestSchema)).code));
    return c.json({ expiresAt: iso(expiresAt) });
  });

  app.post("/api/v1/login", async (c) => {
    const id = idOfLink((await readBody(c, loginRequestSchema)).code);
    const earlier = browserOf(c);
    const link = usableLink(c, id);
    const name = link.name ?? nameOfBrowser(c.req.header("user-agent"));
    const token = access.mint(link.machine?.name ?? null, name, { history: link.history, answer: !link.machine });
    if (!link.machine) spendAnswerLink(database, id);
    links.delete(id);
    if (earlier?.kind === "viewer" && earlier.name !== name) access.revoke(earlier.name);
    keepCookie(c, token);
    return c.json(stateOf(access.identify(token)));
  });

  app.get("/api/v1/login", (c) => {
    const token = getCookie(c, LOGIN_COOKIE);
    const browser = browserOf(c);
    if (token && browser) keepCookie(c, token);
    else if (token) {
      deleteCookie(c, LOGIN_COOKIE);
      refuseTooMany(c);
    }
    return c.json(stateOf(browser), 200, { "cache-control": "no-store" });
  });

  app.post("/api/v1/logout", (c) => {
    const browser = browserOf(c);
    if (browser?.kind === "viewer") access.revoke(browser.name);
    deleteCookie(c, LOGIN_COOKIE);
    return c.json(stateOf(null));
  });
}
