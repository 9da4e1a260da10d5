import { answerSchema, askNewsSchema, parseInput } from "@agentbeacon/contract";
import { expect, test } from "vitest";
import { createWorld } from "../../../test/support/world.ts";
import { Buttons } from "../../src/auth/buttons.ts";
import { linksAt } from "../../src/providers/webhook/links.ts";

const LINK = "the-link-of-the-laptop";
const ALLOW = { decision: "allow" };
const QUESTIONS = [
  { text: "Which?", multiple: false, options: ["SQLite", "Postgres"] },
  { text: "Run?", multiple: true, options: ["Lint", "Tests"] },
];

function createAsking(settings = {}) {
  const world = createWorld(settings);
  const heard = { MB16: [], Studio: [] };
  let count = 0;
  const listen = (machine = "MB16") =>
    world.engine.links.open({
      machine,
      name: LINK,
      rights: ["report"],
      send: (name, event) => name === "answer" && heard[machine].push(event),
    });
  async function hear(news, machine = "MB16") {
    const answer = await world.engine.asks.hear(
      machine,
      parseInput(askNewsSchema, { link: LINK, closed: [], ...news }),
    );
    await world.advance(0);
    return answer;
  }
  function offerOf(given = {}) {
    const id = String(++count).padStart(16, "0");
    const content = {
      id,
      kind: "permission",
      text: "Bash in ~\ncommand: make",
      whole: true,
      questions: [],
      deniable: true,
      ...given,
    };
    return { agent: "claude-code", sessionId: "s1", call: content.kind === "reply" ? undefined : "c", content };
  }
  return {
    world,
    heard,
    listen,
    hear,
    offerOf,
    hangUp: listen(),
    /** Opens a dialog, or ends a turn, and offers an ask for it. */
    async open(given = {}) {
      const offer = offerOf(given);
      const dialog = { kind: "blocked", reason: given.kind === "question" ? "question" : "permission", call: "c" };
      const seen = offer.call ? { ...dialog, answerable: true } : { kind: "turn_ended", message: "Done." };
      await world.observe({ ...seen, attended: true });
      await hear({ offer });
      return { id: offer.content.id, offer };
    },
    answer: async (id, body) => world.engine.asks.answer(id, parseInput(answerSchema, body), "phone"),
    read: (id) => world.engine.asks.read(id),
  };
}

test("an answer is only `sent` until the work machine confirms it, and history names its token", async () => {
  const { world, open, answer, hear, read } = createAsking();
  const { id } = await open();
  expect(world.session().ask).toEqual({ id, kind: "permission" });
  expect(await answer(id, ALLOW)).toMatchObject({ state: "sent", takes: [] });
  expect(world.session()).toMatchObject({ status: "needs_attention", ask: null });
  await world.observe({ kind: "unblocked", call: "c" });
  await hear({ closed: [{ id, applied: true }] }, "Studio");
  expect(read(id)).toMatchObject({ state: "sent", text: "" });
  await hear({ closed: [{ id, applied: true }] });
  expect(read(id)).toMatchObject({ state: "applied", answered: { form: "allow", by: "phone" } });
  expect(world.history({ type: "answer" }).map(({ detail }) => detail)).toEqual([
    "Allow from phone.",
    "Allowed by phone.",
  ]);
});

test("a late answer is known to be late after a restart too", async () => {
  const { world, open, answer } = createAsking();
  const { id } = await open();
  await world.observe({ kind: "unblocked", call: "c" });
  await world.restart();
  await expect(answer(id, ALLOW)).rejects.toMatchObject({ code: "conflict" });
  await expect(answer("never-offered", ALLOW)).rejects.toMatchObject({ code: "not_found" });
});

test("a run that the person denied does not say that nobody could grant it", async () => {
  const { world, hear, offerOf, answer } = createAsking();
  const offer = offerOf();
  const dialog = { kind: "blocked", reason: "permission", call: "c", message: "Bash: make" };
  await world.observe([{ kind: "run_started" }, { ...dialog, attended: false }]);
  await hear({ offer });
  await answer(offer.content.id, { decision: "deny" });
  await world.observe([
    { kind: "unblocked", call: "c", refused: true },
    { kind: "turn_ended" },
    { kind: "run_ended", exitCode: 0 },
  ]);
  expect(world.session()).toMatchObject({ status: "needs_attention", message: "You denied: Bash: make" });
});

test("a work machine cannot make an ask `applied` that nobody answered", async () => {
  const { open, hear, read } = createAsking();
  const { id } = await open();
  await hear({ closed: [{ id, applied: true }] });
  expect(read(id).state).toBe("gone");
});

test("an answer goes to its own machine alone, and again when that reconnects, also after a restart", async () => {
  const { world, open, answer, hear, heard, listen, read } = createAsking();
  listen("Studio");
  const { id, offer } = await open();
  await world.observe({ kind: "blocked", reason: "permission", call: "c" }, "Studio");
  await hear({ offer }, "Studio");
  await answer(id, ALLOW);
  await world.restart();
  expect(read(id).state).toBe("sent");
  for (const machine of ["MB16", "Studio"]) {
    listen(machine);
    await hear({ offer }, machine);
  }
  expect(heard).toEqual({ MB16: Array(2).fill({ id, hash: expect.any(String), answer: ALLOW }), Studio: [] });
});

test("an ask never changes, and its text is neither stored nor kept once it has closed", async () => {
  const { world, open, hear, read } = createAsking();
  const { id, offer } = await open({ text: "the private diff" });
  await hear({ offer: { ...offer, content: { ...offer.content, text: "ls" } } });
  expect(read(id).text).toBe("the private diff");
  expect(JSON.stringify(world.database.all("SELECT * FROM sessions, events"))).not.toContain("private diff");
  await world.observe({ kind: "unblocked", call: "c" });
  await world.observe({ kind: "blocked", reason: "permission", call: "c" });
  await hear({ offer });
  expect([read(id), world.session()]).toMatchObject([{ state: "gone", text: "" }, { ask: null }]);
});

test.each([
  [{}, { text: "yes" }, 'this permission takes {"decision":"allow"} or {"decision":"deny"}'],
  [{}, { decision: "always" }, 'must be "allow" or "deny"'],
  [{}, { ...ALLOW, always: true }, "always"],
  [{}, { ...ALLOW, text: "go" }, "exactly one of"],
  [{}, {}, "exactly one of"],
  [{}, { decision: "deny", message: "x".repeat(1001) }, "message: is over the limit of 1000"],
  [{ whole: false }, ALLOW, "only the terminal can say yes"],
  [{ kind: "plan", whole: false }, ALLOW, "only the terminal can say yes"],
  [{ deniable: false }, { decision: "deny" }, 'takes {"decision":"allow"}.'],
  [{ kind: "question", questions: QUESTIONS }, ALLOW, 'this question takes {"answers"'],
  [{ kind: "question", questions: QUESTIONS }, { answers: [["SQLite"]] }, "one list of options for each question"],
  [{ kind: "question", questions: QUESTIONS }, { answers: [["MySQL"], ["Lint"]] }, '"MySQL" is not an option'],
  [{ kind: "question", questions: QUESTIONS }, { answers: [["SQLite", "Postgres"], ["Lint"]] }, "takes one option"],
  [{ kind: "question", questions: QUESTIONS }, { answers: [["SQLite"], []] }, "takes one or more options"],
  [{ kind: "reply" }, ALLOW, 'this reply takes {"text"'],
  [{ kind: "reply" }, { text: " \n" }, "exactly one of"],
  [{ kind: "reply" }, { text: "x".repeat(4001) }, "text: is over the limit of 4000"],
])("an ask like %j refuses a wrong answer, and stays open (%#)", async (given, body, why) => {
  const { open, answer, read, heard } = createAsking();
  const { id } = await open(given);
  await expect(answer(id, body)).rejects.toThrow(why);
  expect([read(id).state, heard.MB16]).toEqual(["open", []]);
});

test("an answer for a machine that is offline is refused, and is not kept for later", async () => {
  const { world, open, answer, hangUp, listen, hear, heard, read } = createAsking();
  const { id, offer } = await open();
  hangUp();
  await expect(answer(id, ALLOW)).rejects.toMatchObject({ code: "machine_offline" });
  listen();
  // A laptop that sleeps leaves its connection open.
  world.asleep.add("MB16");
  await world.advance("2m");
  await expect(answer(id, ALLOW)).rejects.toThrow("MB16 is offline");
  await hear({ offer });
  expect([read(id).state, heard.MB16, world.session().status]).toEqual(["open", [], "needs_attention"]);
});

test.each([
  ["a choice", { kind: "question", questions: QUESTIONS }, { answers: [["SQLite"], ["Lint"]] }, { kind: "unblocked" }],
  ["a denial", {}, { decision: "deny" }, { kind: "unblocked", refused: true }],
  ["a reply", { kind: "reply" }, { text: "Go on" }, { kind: "prompt", task: "Go on" }],
])(
  "%s from elsewhere is no sign of the person at the desk, so the result still reaches the phone",
  async (_, given, body, next) => {
    const { world, open, answer } = createAsking();
    const { id } = await open(given);
    await world.advance("1m");
    await answer(id, body);
    await world.observe([next, { kind: "turn_ended", message: "It is finished." }]);
    await world.advance("11s");
    expect(world.alerts.at(-1)).toMatchObject({ type: "completed", text: "It is finished." });
  },
);

test("with HOLD at 0 an alert waits for its dialog's ask, but not for long", async () => {
  const { world, open } = createAsking({ HOLD: 0 });
  const found = [];
  world.webhook = ({ session: { ask } }) => {
    found.push(ask && world.engine.asks.findOpen(ask.id)?.id);
    return { outcome: "delivered" };
  };
  const { id } = await open();
  expect(found).toEqual([id]);
  await world.observe({ kind: "blocked", reason: "permission", call: "other", answerable: true });
  await world.advance("5s");
  expect(world.alerts[1]).toMatchObject({ session: { ask: null } });
});

test("an ask that comes before its dialog is told to come again", async () => {
  const { world, hear, offerOf } = createAsking();
  const offer = offerOf();
  expect(await hear({ offer })).toEqual({ early: true });
  await world.observe({ kind: "blocked", reason: "permission", call: "c" });
  expect(await hear({ offer })).toEqual({ early: false });
});

function notificationOf(world, alert) {
  const buttons = new Buttons(world.database);
  buttons.start();
  const { actions, text } = linksAt("http://pi", buttons, (id) => world.engine.asks.findOpen(id)).of(alert);
  return { labels: actions.map(({ label }) => label).join(), text };
}

test.each([
  [{ explanation: "To\nbuild" }, "Allow,Deny,Acknowledge", "Bash in ~\ncommand: make\n\nIt says: To build"],
  [{ whole: false }, "Deny,Acknowledge", undefined],
  [{ text: "cat אחד > שתיים" }, "Deny,Acknowledge", undefined],
  [{ text: `ls ${" ".repeat(400)}; rm -r ~` }, "Deny,Acknowledge", undefined],
  [{ text: `ls${"\n".repeat(10)}rm -r ~` }, "Deny,Acknowledge", undefined],
  [{ kind: "question", questions: QUESTIONS }, "Acknowledge", undefined],
])("a notification offers Allow only if it shows everything itself (%#)", async (given, labels, text) => {
  const { world, open } = createAsking({ HOLD: 0 });
  await open(given);
  expect(notificationOf(world, world.alerts[0])).toEqual({ labels, text });
});

test("an alert that is sent again never gets the buttons of a later ask for the same dialog", async () => {
  const { world, open, hear, offerOf } = createAsking({ HOLD: 0 });
  const { id } = await open();
  await hear({ closed: [{ id, applied: false }], offer: offerOf({ text: "rm -r ~" }) });
  expect(world.session().ask).not.toBeNull();
  expect(notificationOf(world, world.alerts[0])).toEqual({ labels: "Acknowledge", text: undefined });
});
