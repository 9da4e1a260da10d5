// Gateways and work machines are upgraded one by one, so each must work with version 0.1.0 of the other.
// The fixtures came from that version and are never remade: what its courier sent, and what its gateway takes.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { createDesk } from "../../tools/reporter/test/support/desk.ts";
import { RECORDINGS } from "../../tools/reporter/test/support/recordings.ts";
import { replay } from "../../tools/reporter/test/support/replay.ts";
import { startGateway } from "../support/gateway.ts";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8").trim();

test("this gateway confirms what the first release's courier sends, and alerts as its own gateway did", async () => {
  const gateway = await startGateway();
  const alerted = () => gateway.webhook.alerts.map(({ type, session }) => `${session.sessionId} ${type}`);
  for (const body of fixture("batches.jsonl").split("\n")) {
    const answer = (await gateway.call("/api/v1/observations", { body })).body;
    const last = JSON.parse(body).observations.at(-1);
    expect(answer.through).toBe(last.seq);
    expect(answer.results.filter((result) => "error" in result)).toEqual([]);
    if (last.kind === "blocked") await expect.poll(alerted).toContain("dialog needs_attention");
  }
  await expect
    .poll(() => alerted().sort())
    .toEqual([
      "away needs_attention",
      "breaks failed",
      "dialog completed",
      "dialog needs_attention",
      "limit failed",
      "passes completed",
      "printed needs_attention",
    ]);
});

test("the first release's gateway takes all that this version observes in the agents' recordings", async () => {
  const schema = z.fromJSONSchema(JSON.parse(fixture("observation.schema.json")));
  const sent = [];
  for (const recording of RECORDINGS) {
    const desk = createDesk();
    await replay(desk, recording);
    await desk.advance("5s");
    sent.push(...JSON.parse(JSON.stringify(desk.sent)));
  }
  const dialog = sent.find(({ kind }) => kind === "blocked");
  const unknown = [
    { ...dialog, kind: "paused" },
    { ...dialog, reason: "plan" },
  ];
  expect([...sent, ...unknown].filter((each) => !schema.safeParse(each).success)).toEqual(unknown);
});
