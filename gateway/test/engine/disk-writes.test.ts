import { expect, test, vi } from "vitest";
import { createWorld } from "../../../test/support/world.ts";

/** A transaction that changes no row writes nothing. */
function countCommits({ database }) {
  const changes = () => database.all("SELECT total_changes() AS n")[0].n;
  const write = database.write.bind(database);
  const counted = { commits: 0 };
  vi.spyOn(database, "write").mockImplementation((work) => {
    const before = changes();
    const result = write(work);
    if (changes() > before) counted.commits++;
    return result;
  });
  return counted;
}

test("an idle gateway writes nothing", async () => {
  const world = createWorld();
  await world.report({ status: "failed" });
  const counted = countCommits(world);
  await world.advance("3h");
  expect(counted.commits).toBe(0);
});

test("heartbeats and unchanged tool activity cost one commit a minute, and are not forgotten by a restart", async () => {
  const world = createWorld();
  for (const machine of ["MB16", "Studio"]) await world.observe({ kind: "prompt" }, machine);
  const counted = countCommits(world);
  for (let step = 0; step < 360; step++) {
    await world.advance("5s");
    for (const machine of ["MB16", "Studio"]) await world.observe({ kind: "activity" }, machine);
  }
  expect(counted.commits).toBe(30);
  await world.restart();
  await world.advance("15m");
  expect(world.sessions().map(({ stale }) => stale)).toEqual([false, false]);
});

test("reports that arrive together share one commit", async () => {
  const world = createWorld();
  const counted = countCommits(world);
  await Promise.all(Array.from({ length: 32 }, (_, sessionId) => world.report({ status: "working", sessionId })));
  expect(counted.commits).toBe(1);
});
