import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";

const { nodes } = JSON.parse(readFileSync(new URL("../deploy/n8n-telegram.json", import.meta.url), "utf8"));

/** Runs the workflow's own code, without n8n. */
function messageFor(body) {
  const { jsCode } = nodes.find(({ name }) => name === "Write the message").parameters;
  const n8n = { $input: { first: () => ({ json: { body } }) }, $getWorkflowStaticData: () => ({}) };
  return runInNewContext(`(() => {${jsCode}})()`, n8n)[0].json.text;
}

test("a permission's message keeps its command as it is, with links to allow, deny and acknowledge", () => {
  const text = "Bash in ~\ncommand:\n  rm  *.o *.a && make <in >`out`";
  const actions = ["Allow", "Deny", "Acknowledge"].map((label) => ({ label, page: `https://pi/#/${label}` }));
  const alert = { v: 1, id: "1", type: "needs_attention", title: "Build", text, link: "https://pi/#/Open", actions };
  const links = ["Open", "Allow", "Deny", "Acknowledge"].map((label) => `<a href="https://pi/#/${label}">${label}</a>`);
  expect(messageFor(alert)).toBe(
    `🟠 <b>Build</b>\nBash in ~\ncommand:\n  rm  *.o *.a &amp;&amp; make &lt;in &gt;\`out\`\n${links.join(" · ")}`,
  );
});
