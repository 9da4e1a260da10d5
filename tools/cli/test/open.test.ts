import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "@agentbeacon/contract/home";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

test("open gives this machine's browser one link, and the phone another as a QR code", async () => {
  const gateway = await startGateway({ PUBLIC_URL: "https://beacon.test" });
  const bin = scratchFolder();
  for (const name of ["open", "xdg-open"]) {
    writeFileSync(join(bin, name), '#!/bin/sh\necho "$1" > "$HOME/opened"\n', { mode: 0o755 });
  }
  const { stdout } = await gateway.cli(["open"], { env: { PATH: bin, HOME: bin, DISPLAY: ":none" } });
  const opened = () => readTextFile(join(bin, "opened"))?.trim();
  await expect.poll(opened).toContain(`${gateway.url}/#/login/`);
  expect(stdout).toMatch(/([█▀▄ ]{25,}\n){12}/);
  expect(stdout).not.toContain(gateway.token);

  for (const link of [opened(), /https:\/\/beacon\.test\/#\S+/.exec(stdout)[0]]) {
    const { status } = await gateway.call("/api/v1/login", { token: null, body: { code: link.split("/").at(-1) } });
    expect(status).toBe(200);
  }
});
