import { readFile } from "node:fs/promises";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import type { App } from "../http/request.ts";

/** The build puts these in a folder beside the bundle that this file becomes part of. */
const FILES = ["index.html", "app.js", "app.css", "icon.svg", "icon.png", "manifest.webmanifest"];

/** Trusted Types with no policy make it an error for any script to hand text to the HTML parser. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** The page holds no data, so it needs no token. It is read when asked for, and takes no memory in between. */
export function addPage(app: App): void {
  for (const name of FILES) {
    app.get(name === "index.html" ? "/" : `/${name}`, compress(), etag(), async (c) =>
      c.body(await readFile(new URL(`dashboard/${name}`, import.meta.url)), 200, {
        "content-type": getMimeType(name) ?? "",
        "cache-control": "no-cache",
        "content-security-policy": POLICY,
        "referrer-policy": "same-origin",
        "x-content-type-options": "nosniff",
      }),
    );
  }
}
