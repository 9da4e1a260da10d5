import { createHash } from "node:crypto";
import { parseTar } from "nanotar";
import { expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

test("the gateway serves the package whose hash `token add` prints, and only to who knows that hash", async () => {
  const gateway = await startGateway();
  const { body: offer } = await gateway.call("/api/v1/package");
  expect(offer.version).toBe(manifest.version);
  expect((await cli(["token", "add", "Mini"], { env: gateway.env })).stdout).toContain(offer.sha256);

  const tar = Buffer.from(await (await fetch(`${gateway.url}/api/v1/package/${offer.sha256}.tar`)).arrayBuffer());
  expect(createHash("sha256").update(tar).digest("hex")).toBe(offer.sha256);
  const names = parseTar(tar).map(({ name }) => name);
  expect(names).toContain("package/dist/agentbeacon.cjs");
  expect(names.filter((name) => /\/(\.|node_modules|test\/)/.test(name))).toEqual([]);

  expect((await gateway.call("/api/v1/package", { token: null })).status).toBe(401);
  expect((await gateway.call(`/api/v1/package/${"0".repeat(64)}.tar`, { token: null })).status).toBe(404);
});
