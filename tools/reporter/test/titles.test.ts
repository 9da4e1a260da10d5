import { expect, test } from "vitest";
import { createDesk } from "./support/desk.ts";

test.each([
  [true, expect.stringMatching(/^rotate (?!ghp_a)/)],
  [false, null],
])("with SEND_TEXT %s, the name of a Claude Code session leaves the machine as %j", async (sendText, title) => {
  const desk = createDesk({}, { sendText });
  const agent = desk.startAgent("claude-code");
  await agent.hook("UserPromptSubmit", { prompt: "fix the checkout bug" });
  await agent.hook("UserPromptSubmit", { prompt: "more", session_title: `rotate ghp_${"a1B".repeat(12)}` });
  expect(desk.world.session().title).toEqual(title);
});

test("OpenCode's title counts once its model has made one", async () => {
  const desk = createDesk();
  const agent = desk.startAgent("opencode");
  async function titleAfter(title) {
    await agent.hook(undefined, { type: "session.updated", properties: { info: { id: "s", title } } });
    const output = { parts: [{ type: "text", text: "fix the checkout bug" }] };
    await agent.hook(undefined, { type: "hook:chat.message", input: { sessionID: "s" }, output });
    return desk.world.session().title;
  }
  expect(await titleAfter("New session - 2030-01-15T12:00:00.000Z")).toBe("fix the checkout bug");
  expect(await titleAfter("Checkout rounding")).toBe("Checkout rounding");
});
