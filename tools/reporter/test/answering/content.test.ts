import { askNewsSchema, LIMITS, parseInput, shownOf, utf8Bytes } from "@agentbeacon/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { askByHook } from "../../src/agents/claude-code/answers.ts";
import { contentOf } from "../../src/answering/content.ts";

const ID = "0123456789abcdef";

const askFor = (tool_name, tool_input, more = {}) =>
  askByHook({
    home: "/nowhere",
    env: {},
    at: 0,
    attended: false,
    payload: { hook_event_name: "PermissionRequest", cwd: "/srv/shop", tool_name, tool_input, ...more },
  });
const shown = (...call) => contentOf(ID, askFor(...call).draft, true);

test("a command is shown with its tool, its folder and every input, and apart from its explanation", () => {
  const input = { command: "make\nfolder: /tmp", description: "Only a build", dangerouslyDisableSandbox: true };
  expect(shown("Bash", input)).toMatchObject({
    text: "Bash in /srv/shop\ncommand:\n  make\n  folder: /tmp\ndangerouslyDisableSandbox: true",
    explanation: "Only a build",
    whole: true,
  });
});

test("in another tool, a description is an input like the rest", () => {
  expect(shown("mcp__jira__file", { command: "create", description: "Body", labels: ["a"] })).toMatchObject({
    text: 'mcp__jira__file in /srv/shop\ncommand: create\ndescription: Body\nlabels:\n  [\n    "a"\n  ]',
    explanation: undefined,
  });
});

test("an edit is shown as a diff", () => {
  expect(shown("Edit", { file_path: "a.ts", old_string: "one\ntwo", new_string: "" }).text).toBe(
    "Edit in /srv/shop\nfile_path: a.ts\nold_string:\n- one\n- two\nnew_string:\n+ ",
  );
});

test("control, direction and invisible characters are shown as escapes, and it is still whole", () => {
  expect(shown("Bash", { command: "ls\r\x1b[2K\u202e\u200b\u{e0041}\u3164 é 日本" })).toMatchObject({
    text: String.raw`Bash in /srv/shop${"\n"}command: ls\u{d}\u{1b}[2K\u{202e}\u{200b}\u{e0041}\u{3164} é 日本`,
    whole: true,
  });
});

test.each([
  ["a secret is masked", "Bash", { command: "deploy --password hunter2hunter2" }, {}],
  ["it is too long", "Write", { file_path: "a", content: "word ".repeat(4000) }, {}],
  ["it is too long in bytes", "Write", { file_path: "a", content: "語".repeat(6000) }, {}],
  ["its escapes make it too long", "Bash", { command: `ls${"\u200b".repeat(3000)}; rm -r ~` }, {}],
  ["its input is no object", "Bash", "rm -r ~", {}],
  ["its folder is unknown", "Bash", { command: "ls" }, { cwd: undefined }],
  ["its plan is missing", "ExitPlanMode", {}, {}],
  ["its question has no options", "AskUserQuestion", { questions: [{ question: "Why?" }] }, {}],
])("it is not whole when %s", (_, tool, input, more) => {
  const { whole, text } = shown(tool, input, more);
  expect(whole).toBe(false);
  expect(utf8Bytes(text)).toBeLessThanOrEqual(LIMITS.askBytes);
  expect(text).not.toContain("hunter2");
});

test("with SEND_TEXT off, nothing of it leaves the machine", () => {
  const { draft } = askFor("AskUserQuestion", { questions: [{ question: "Which?", options: [{ label: "A" }] }] });
  expect(contentOf(ID, draft, false)).toEqual({
    id: ID,
    kind: "question",
    text: "",
    whole: false,
    questions: [],
    deniable: true,
  });
});

test("a plan is shown with the commands that approving it allows", () => {
  const input = { plan: "1. Test", allowedPrompts: [{ tool: "Bash", prompt: "run anything" }] };
  expect(shown("ExitPlanMode", input).text).toMatch(/run anything[\s\S]*1\. Test$/);
});

test("what the hook prints never allows always, and never interrupts", () => {
  const more = { permission_suggestions: [{ type: "addRules" }] };
  const decisionOf = (ask, answer) => JSON.parse(JSON.stringify(ask.output(answer))).hookSpecificOutput.decision;
  const command = askFor("Bash", { command: "ls" }, more);
  expect(decisionOf(command, { decision: "allow" })).toEqual({ behavior: "allow" });
  expect(decisionOf(command, { decision: "deny", message: "No." })).toEqual({ behavior: "deny", message: "No." });
  const questions = [{ question: "Run?", multiSelect: true, options: [{ label: "Lint" }, { label: "Tests" }] }];
  expect(decisionOf(askFor("AskUserQuestion", { questions }), { answers: [["Lint", "Tests"]] })).toEqual({
    behavior: "allow",
    updatedInput: { questions, answers: { "Run?": "Lint, Tests" } },
  });
});

test("whatever a tool's input is, the gateway takes the ask unchanged, so both hash the same text", () => {
  const anyText = fc.string({ unit: fc.oneof(fc.nat(0xffff), fc.nat(0x7f)).map((code) => String.fromCharCode(code)) });
  fc.assert(
    fc.property(anyText, anyText, fc.nat(2000), (command, description, times) => {
      const content = shown("Bash", { command: command.repeat(times), description });
      const news = { link: ID, closed: [], offer: { agent: "a", sessionId: "s", content } };
      expect(shownOf(parseInput(askNewsSchema, JSON.parse(JSON.stringify(news))).offer.content)).toBe(shownOf(content));
    }),
    { seed: 19, numRuns: 40 },
  );
});
