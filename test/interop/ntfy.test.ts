import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";
import { startNtfy } from "./support/ntfy.ts";

/** Passes requests on to ntfy and notes its answers, since a look at the topic would itself count against the limit. */
async function startRecorder(server: string) {
  const answers = [];
  const recorder = createServer(async (request, response) => {
    const body = await text(request);
    const answer = await fetch(server + request.url, { method: request.method, body });
    const said = await answer.text();
    answers.push({ index: answers.length, at: performance.now(), status: answer.status, sent: JSON.parse(body) });
    response.writeHead(answer.status).end(said);
  });
  await once(recorder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void recorder.close().closeAllConnections());
  return { url: `http://127.0.0.1:${recorder.address().port}/agents`, answers };
}

test("after `phone`, a real ntfy shows the link and a button that works once, and then the withdrawal", async () => {
  const ntfy = await startNtfy();
  const gateway = await startGateway({ WEBHOOK_URL: "" });
  await gateway.stop();
  await gateway.start({ PUBLIC_URL: gateway.url });
  const { url } = JSON.parse((await cli(["phone", "--server", ntfy.server, "--json"], { env: gateway.env })).stdout);
  const messages = () => ntfy.messages(url);
  const asked = { status: "needs_attention", agent: "codex", task: "Fix checkout", project: "shop", branch: "cart" };
  await gateway.report({ ...asked, message: "**Run** `db:migrate`?" });
  await expect.poll(messages).toHaveLength(2);

  const [check, question] = await messages();
  expect(check.title).toContain("AgentBeacon test");
  expect(question).toMatchObject({
    title: "Needs you: Fix checkout · shop · cart · codex on MB16",
    message: "Run db:migrate?",
    click: `${gateway.url}/#/session?key=MB16%3Acodex%3Adefault`,
    actions: [{ action: "http", label: "Acknowledge", clear: true }],
  });
  const [button] = question.actions;
  const press = async () => (await fetch(button.url, button)).status;
  expect([await press(), await press()]).toEqual([200, 409]);
  expect(await gateway.sessions()).toMatchObject([{ acknowledged: true }]);
  await expect
    .poll(async () => (await messages()).at(-1))
    .toMatchObject({ event: "message_delete", sequence_id: question.sequence_id });
});

test.each(["ntfy", "event"])(
  "behind 1,000 results in the %s format, a question is the next message that a limiting ntfy takes",
  async (WEBHOOK_FORMAT) => {
    const { url, answers } = await startRecorder((await startNtfy({ burst: 3 })).server);
    const gateway = await startGateway({ WEBHOOK_URL: url, WEBHOOK_FORMAT });
    const refusals = () => answers.filter(({ status }) => status === 429);
    const taken = () => answers.filter(({ status }) => status === 200);
    for (let n = 0; n < 1000; n++) {
      await gateway.report({ status: "completed", agent: "script", sessionId: n });
      // Until the limit is met, each attempt is let finish, so that a slow recorder does not have many refused at once.
      if (refusals().length === 0) await expect.poll(() => answers.length).toBeGreaterThan(n);
    }

    await gateway.report({ status: "needs_attention", agent: "codex", message: "Deploy?" }, "Studio");
    const answered = answers.length;
    const isQuestion = ({ sent }) => (sent.message ?? sent.text) === "Deploy?";
    await expect.poll(() => taken().some(isQuestion)).toBe(true);
    const ahead = taken().slice(0, taken().findIndex(isQuestion));
    // One attempt may have been under way when the question came.
    expect(ahead.filter(({ index }) => index > answered)).toEqual([]);
    // The results follow, unless a summary got through first: the rest of a flood then waits for half an hour.
    const summarised = ahead.some(({ sent }) => sent.topic && !sent.sequence_id);
    await expect.poll(() => summarised || !isQuestion(taken().at(-1)), { timeout: 200_000 }).toBe(true);
    for (const { at } of refusals())
      expect(refusals().filter((other) => other.at >= at && other.at < at + 60_000).length).toBeLessThan(10);
  },
);
