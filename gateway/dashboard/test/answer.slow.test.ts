import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { answerer } from "../../../test/support/answering.ts";
import { cli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";
import { accessibilityFaults, newPage, openBoard, openToAnswer, PHONE, tapToAnswer, useChromium } from "./browser.ts";

useChromium();

const EDIT = `Edit in ~/shop\nfile_path: cart.ts\nold_string:\n- const  tax = 0;\nnew_string:\n+ <b>**tax**</b>\n+ ${"x".repeat(200)}`;

/** Stands in for a work machine's courier: it opens dialogs, offers their asks, and hears the answers. */
async function startCourier(gateway) {
  const link = randomUUID();
  let [seq, heard] = [0, ""];
  const hangUp = new AbortController();
  onTestFinished(() => hangUp.abort());
  const headers = { authorization: `Bearer ${gateway.token}` };
  const { body } = await fetch(`${gateway.url}/api/v1/stream?link=${link}`, { headers, signal: hangUp.signal });
  const write = (text) => {
    heard += text;
  };
  // It ends with an error when the courier hangs up.
  const ended = body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write })).catch(String);
  const send = async (path, sent) => expect(await gateway.call(path, { body: sent })).toMatchObject({ status: 200 });
  function observe(sessionId, seen) {
    const observations = [{ at: Date.now(), agent: "claude-code", sessionId, seq: ++seq, attended: true, ...seen }];
    return send("/api/v1/observations", { v: 1, spool: link, sentAt: Date.now(), observations });
  }
  return {
    observe,
    hangUp: () => Promise.all([hangUp.abort(), ended]),
    answers: () => Array.from(heard.matchAll(/event: answer\ndata: (.*)/g), ([, data]) => JSON.parse(data).answer),
    close: (id, applied) => send("/api/v1/asks", { link, closed: [{ id, applied }] }),
    async offer(sessionId, given = {}) {
      const id = randomUUID();
      const content = { id, kind: "permission", text: EDIT, whole: true, questions: [], deniable: true, ...given };
      const call = content.kind === "reply" ? undefined : id;
      await observe(sessionId, { kind: "turn_started" });
      const seen = call ? { kind: "blocked", reason: "permission", call, answerable: true } : { kind: "turn_ended" };
      await observe(sessionId, { ...seen, message: "In short." });
      await send("/api/v1/asks", { link, closed: [], offer: { agent: "claude-code", sessionId, call, content } });
      return id;
    },
  };
}

async function start(flags = []) {
  const gateway = await startGateway();
  const [courier, page] = await Promise.all([startCourier(gateway), openToAnswer(gateway, flags)]);
  const panel = (id) => page.locator(`[data-ask="${id}"]`);
  const says = (id, words) => page.locator(`[data-outcome="${id}"]`).getByText(words).waitFor();
  const dismiss = () => page.getByRole("button", { name: "Close" }).tap();
  return { gateway, courier, page, panel, says, dismiss, tap: (id, name) => tapToAnswer(page, panel(id), name) };
}

test("a diff is shown whole, and is called allowed only once that is confirmed, though its row has left", async () => {
  const { gateway, courier, page, panel, says, dismiss, tap } = await start();
  const id = await courier.offer("Tax", { explanation: "Add the tax" });
  expect(await panel(id).locator("pre").textContent()).toBe(EDIT);
  expect(await panel(id).locator(".removed").allTextContents()).toEqual(["- const  tax = 0;\n"]);
  await gateway.call("/api/v1/ack", { body: { all: true } });
  await page.getByRole("heading", { name: "Acknowledged" }).waitFor();
  await panel(id).getByText("The agent says: Add the tax").waitFor();
  await tap(id, "Allow");
  await says(id, "Sent.");
  await expect.poll(courier.answers).toEqual([{ decision: "allow" }]);
  await courier.observe("Tax", { kind: "session_ended" });
  await courier.close(id, true);
  await says(id, /^Allowed\.$/);

  const overtaken = await courier.offer("Overtaken");
  await tap(overtaken, "Allow");
  await says(overtaken, "Sent.");
  await courier.close(overtaken, false);
  await says(overtaken, "Too late: already answered at the terminal");
  await dismiss();

  const [second, other] = [await courier.offer("Second"), await answerer(gateway, "tablet")];
  await page.route("**/answer", (route) => other.answer(second, { decision: "deny" }).then(() => route.continue()));
  await tap(second, "Allow");
  await says(second, "Too late: already answered by tablet.");

  await page.goto(`${gateway.url}/#/session?key=MB16:claude-code:Overtaken`);
  await page.getByText("Answer not applied").waitFor();
});

test("without history, a notification's link reaches the questions, which take one option or several", async () => {
  const { gateway, courier, page, panel, tap } = await start(["--no-history"]);
  const questions = [
    { text: "Which database?", multiple: false, options: ["Postgres", "SQLite"] },
    { text: "Which checks?", multiple: true, options: ["Lint", "Types", "Tests"] },
  ];
  const text = "Which database?\n- Postgres: A server\n- SQLite: One file\n\nWhich checks?\n- Lint\n- Types\n- Tests";
  const id = await courier.offer("Plan", { kind: "question", text, questions });
  await page.goto(`${gateway.url}/#/session?key=MB16:claude-code:Plan`);
  await page.getByRole("heading", { name: "claude-code", level: 1 }).waitFor();
  for (const label of ["A server", "One file"]) await panel(id).getByText(label).tap();
  expect(await panel(id).getByRole("button", { name: "Send" }).isDisabled()).toBe(true);
  for (const label of ["Tests", "Types", "Lint", "Types"]) await panel(id).getByLabel(label).tap();
  expect(await accessibilityFaults(page)).toEqual([]);
  await tap(id, "Send");
  await expect.poll(courier.answers).toEqual([{ answers: [["SQLite"], ["Lint", "Tests"]] }]);
});

test("a draft outlives its row and a refusal, a cut text takes only Deny, and nothing is sent while cut off", async () => {
  const { gateway, courier, page, panel, says, dismiss, tap } = await start();
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  const reply = await courier.offer("Docs", { kind: "reply", text: "The docs are done." });
  const cut = await courier.offer("Deploy", { whole: false, text: "Bash in ~\ncommand: deploy --key •••" });
  await panel(cut).getByText("only the terminal can say yes").waitFor();
  expect(await panel(cut).getByRole("button").allTextContents()).toEqual(["Add a reason to deny", "Deny"]);
  expect(fetched.filter((url) => url.includes(reply))).toEqual([]);
  await panel(cut).getByRole("button", { name: "Add a reason" }).tap();
  await panel(cut).getByRole("textbox").fill("Not today");
  await panel(reply).getByRole("button", { name: "Reply" }).tap();
  await panel(reply).getByRole("textbox").fill("y".repeat(4001));
  await tap(reply, "Send");
  await says(reply, "over the limit of 4000 characters");
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    expect(await accessibilityFaults(page)).toEqual([]);
  }
  await dismiss();
  await panel(reply).getByRole("textbox").fill("Publish them");
  await gateway.call("/api/v1/ack", { body: { all: true } });
  await page.getByRole("heading", { name: "Acknowledged" }).waitFor();
  await tap(cut, "Deny");
  await expect.poll(courier.answers).toEqual([{ decision: "deny", message: "Not today" }]);
  await dismiss();
  expect(await panel(reply).getByRole("textbox").inputValue()).toBe("Publish them");

  await courier.hangUp();
  await tap(reply, "Send");
  await says(reply, "MB16 is offline");
  const send = panel(reply).getByRole("button", { name: "Send" });
  await expect.poll(() => send.isEnabled()).toBe(true);
  await page.clock.install();
  await gateway.stop();
  await page.getByText("Cut off from the gateway.").waitFor();
  await page.clock.runFor(2000);
  expect(await send.isDisabled()).toBe(true);
});

test("a long board fetches only the asks near the screen", async () => {
  const { courier, page } = await start();
  await page.goto(`${page.url().split("#")[0]}#/glance`);
  for (let count = 0; count < 20; count++) await courier.offer(`Task ${count}`);
  await page.getByRole("link", { name: "Open" }).waitFor();
  expect(await page.locator(".ask").count()).toBe(0);
  await page.getByRole("link", { name: "Back to the board" }).tap();
  await page.locator(".ask pre").first().waitFor();
  await page.locator(".ask").nth(19).scrollIntoViewIfNeeded();
  await page.locator(".ask").nth(19).locator("pre").waitFor();
  expect(await page.locator(".ask pre").count()).toBeLessThan(20);
});

test("a chat's link answers after a press, and a browser sees no button for what it may not do", async () => {
  const gateway = await startGateway({ WEBHOOK_ANSWERS: "on", PUBLIC_URL: "https://beacon.example" });
  const courier = await startCourier(gateway);
  const id = await courier.offer("Build", { text: "Bash in ~\ncommand: make" });
  await gateway.report({ sessionId: "other", status: "failed" });

  const page = await newPage({ viewport: PHONE, hasTouch: true });
  const { stdout } = await cli(["token", "add", "wall", "--viewer", "--read-only", "--json"], { env: gateway.env });
  await page.context().addCookies([{ name: "agentbeacon", value: JSON.parse(stdout).token, url: gateway.url }]);
  await page.goto(gateway.url);
  await page.getByText("In short.").waitFor();
  expect(await page.getByRole("button").allTextContents()).toEqual(["Log out"]);
  await page.context().clearCookies();

  const board = await openBoard(gateway);
  await board.getByText("agentbeacon open --answer").waitFor();
  expect(await board.locator(".ask").count()).toBe(0);

  const actions = () => gateway.webhook.alerts.find(({ type }) => type === "needs_attention")?.actions;
  await expect.poll(actions).toHaveLength(3);
  const [allow, deny] = actions().map((action) => `${gateway.url}/${new URL(action.page).hash}`);
  await page.goto(allow);
  await page.getByRole("button", { name: "Allow" }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(courier.answers()).toEqual([]);
  await tapToAnswer(page, page, "Allow");
  await expect.poll(courier.answers).toEqual([{ decision: "allow" }]);
  await courier.close(id, true);
  await page.getByText(/^Allowed\.$/).waitFor();
  await page.goto(deny);
  await page.getByText("This has been answered already.").waitFor();
  expect(await page.getByRole("button").count()).toBe(0);
});

test("a command's words stay in their order, also in a script that is written from right to left", async () => {
  const { courier, panel } = await start();
  const text = "Bash in ~\ncommand: cat אב > גד ١ ٢";
  const shown = panel(await courier.offer("Copy", { text })).locator("pre");
  expect(await shown.textContent()).toBe(text);
  const lefts = await shown.evaluate((pre, marks) => {
    const walker = document.createTreeWalker(pre, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    const found = [];
    while (walker.nextNode()) {
      for (const { index } of walker.currentNode.textContent.matchAll(new RegExp(marks, "g"))) {
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + 1);
        found.push(range.getBoundingClientRect().left);
      }
    }
    return found;
  }, "[א>ג١٢]");
  expect(lefts).toHaveLength(5);
  expect(lefts).toEqual([...lefts].sort((a, b) => a - b));
});
