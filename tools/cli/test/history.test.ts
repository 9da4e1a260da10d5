import { expect, test } from "vitest";
import { startCli } from "../../../test/support/cli.ts";
import { startGateway } from "../../../test/support/gateway.ts";

test("history prints as text, JSON and CSV whose cells a spreadsheet cannot run", async () => {
  const gateway = await startGateway();
  const messages = ['=HYPERLINK("x")', "+1", "-1", "@SUM(A1)", "修复, 🚀\nsecond line"];
  for (const message of messages) await gateway.report({ status: "working", project: "=shop", message });
  await gateway.report({ sessionId: "other", status: "failed", message: "No luck" });
  const history = (...args) => gateway.cli(["history", "--since", "1h", ...args]);

  const [text, json, csv, none] = await Promise.all([
    history("--status", "Failed", "--type", "status"),
    history("--json", "--project", "=shop"),
    history("--csv", "--project", "=shop"),
    history("--json", "--until", "2020-01-01"),
  ]);
  expect(text.stdout).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +unknown on MB16 +Failed: No luck\n$/);
  expect(JSON.parse(json.stdout).events.map(({ message }) => message)).toEqual(messages.toReversed());
  expect(JSON.parse(none.stdout)).toEqual({ events: [] });
  expect(csv.stdout).toMatch(/^\ufeff"id","at","key",/);
  for (const cell of [`"'=HYPERLINK(""x"")"`, `"'+1"`, `"'-1"`, `"'@SUM(A1)"`, `"'=shop"`, `"修复, 🚀\nsecond line"`]) {
    expect(csv.stdout).toContain(`,${cell},`);
  }
});

test("a long history is exported whole, cut with a word as text, and ends quietly when its reader does", async () => {
  const gateway = await startGateway();
  const report = (n) => gateway.report({ status: "working", message: `step ${n} ${"x".repeat(400)}` });
  for (let from = 0; from < 600; from += 50) await Promise.all(Array.from({ length: 50 }, (_, n) => report(from + n)));
  const piped = startCli(["history", "--csv"], { env: gateway.machineEnv() });
  piped.child.stdout.once("data", () => piped.child.stdout.destroy());
  const [json, text] = await Promise.all([gateway.cli(["history", "--json"]), gateway.cli(["history"])]);
  expect(new Set(JSON.parse(json.stdout).events.map(({ message }) => message)).size).toBe(600);
  expect(text.stdout.trim().split("\n")).toHaveLength(100);
  expect(text.stderr).toContain("latest 100");
  expect(await piped.ended).toMatchObject({ code: 0, stderr: "" });
});

test.each(["yesterday", "2030-02-30"])("--since %s is refused with the forms that work", async (since) => {
  const { code, stdout, stderr } = await startCli(["history", "--csv", "--since", since]).ended;
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain(`--since: "${since}" is neither a duration such as 12h`);
});
