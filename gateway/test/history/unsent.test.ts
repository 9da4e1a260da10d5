import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

const REPORT = { status: "completed", message: "Backed up." };
const givenUp = (world) => world.history({ action: "given_up", unsent: "true" }).map(({ ref }) => ref);

async function afterGivingUp() {
  const world = createWorld();
  world.webhook = () => ({ outcome: "refused", why: "it answered HTTP 404" });
  await world.report(REPORT);
  const { id } = world.attempts[0].alert;
  async function sendAgain() {
    await world.engine.retryAlert(id);
    await world.advance("2m");
  }
  return { world, id, sendAgain };
}

test("an alert that was sent again is no longer unsent, and a repeat of its report does not ring", async () => {
  const { world, id, sendAgain } = await afterGivingUp();
  expect(givenUp(world)).toEqual([id]);
  world.webhook = () => ({ outcome: "delivered" });
  await sendAgain();
  await world.restart();
  await world.report(REPORT);
  expect(world.alerts.map((alert) => alert.id)).toEqual([id]);
  expect(givenUp(world)).toEqual([]);
});

test("if it is given up a second time, a repeat of its report still rings", async () => {
  const { world, id, sendAgain } = await afterGivingUp();
  await sendAgain();
  expect(givenUp(world)).toContain(id);
  world.webhook = () => ({ outcome: "delivered" });
  await world.report(REPORT);
  await world.advance("2m");
  expect(world.alerts).toHaveLength(1);
});
