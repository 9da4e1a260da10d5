import { type PackageOffer, UserError } from "@agentbeacon/contract";
import type { Packed } from "../package.ts";
import { type App, allow, type Services } from "./request.ts";

/** Offers the gateway's own package. Nothing fetches it unless a person runs the line that names its hash. */
export function addPackage(app: App, services: Services): void {
  let packing: Promise<Packed> | undefined;
  let latest: Packed | undefined;

  /** Packs afresh, since the files may have been upgraded. Requests share the work, and one copy of the result. */
  async function current(): Promise<Packed> {
    packing ??= import("../package.ts")
      .then(({ packOwnPackage }) => packOwnPackage())
      .finally(() => {
        packing = undefined;
      });
    const packed = await packing;
    if (packed.sha256 !== latest?.sha256) latest = packed;
    return latest;
  }

  app.get("/api/v1/package", allow(services), async (c) => {
    const { version, build, sha256 } = await current();
    return c.json<PackageOffer>({ version, build, sha256 });
  });
  // It needs no token, so that `doctor` can print its line without a secret. The caller must know the hash instead.
  app.get("/api/v1/package/:file{[0-9a-f]{64}\\.tar}", async (c) => {
    const { sha256, tar } = await current();
    if (c.req.param("file") === `${sha256}.tar`) return c.body(tar, 200, { "content-type": "application/x-tar" });
    throw new UserError("the gateway has another package now. `agentbeacon token add` prints its line.", "not_found");
  });
}
