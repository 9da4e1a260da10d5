import { sessionTopic, TOPICS } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { createWorld } from "../../../../test/support/world.ts";
import { OpenSessions } from "../../../src/providers/hue/open-sessions.ts";

test("a failure that was heard a year ahead does not keep the lamp for that year", async () => {
  const world = createWorld();
  const board = new OpenSessions();
  const hearPulse = () => board.hear(TOPICS.gateway, JSON.stringify(world.engine.pulse()), world.now());
  hearPulse();
  const { session } = await world.report({ status: "failed" });
  board.hear(sessionTopic(session.key), JSON.stringify(session), world.now() + 365 * 86_400_000);
  hearPulse();
  expect(board.open()).toMatchObject([{ beganAt: world.now() }]);
});
