import { symlinkSync } from "node:fs";
import { AGENTS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { workplace } from "./workplace.ts";

test.each(AGENTS)(
  "a second installation joins %s's shared settings, and leaves them as the first had them",
  (agent) => {
    const [host, container] = [workplace(), workplace()];
    container.user.paths.home += " of Ann's \\ container";
    container.user.userHome = container.path("mounted");
    symlinkSync(host.user.userHome, container.user.userHome);
    host.connect(agent);
    const hostOnly = host.contents();

    const joined = container.connect(agent);
    expect(joined.files.map(({ action }) => action)).toEqual(joined.files.map(() => "edit"));
    for (const text of Object.values(host.contents()).filter(Boolean)) {
      for (const side of [host, container]) expect(text).toContain(side.root);
    }
    for (const side of [host, container]) {
      expect(side.connect(agent).files.filter(({ action }) => action !== "keep")).toEqual([]);
    }

    container.disconnect(agent);
    expect(host.contents()).toEqual(hostOnly);
    host.disconnect(agent);
    expect(host.contents()).toEqual({});
  },
);
