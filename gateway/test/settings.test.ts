import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readEnvironment } from "@agentbeacon/contract/home";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/cli.ts";
import { prefixed } from "../../test/support/world.ts";
import { readSettings } from "../src/settings.ts";

function fromFile(content, env = {}) {
  const home = scratchFolder();
  writeFileSync(join(home, ".env"), content);
  const { env: _env, home: _home, ...settings } = readSettings(readEnvironment({ AGENTBEACON_HOME: home, ...env }));
  return settings;
}

const CLEAN =
  "AGENTBEACON_HOLD=90s\nAGENTBEACON_TOKENS=MB16:one,Studio:two\nAGENTBEACON_WEBHOOK_URL=http://127.0.0.1:9/a?b=c\n";

test.each([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["double quotes", CLEAN.replace(/^(\w+)=(.*)$/gm, '$1="$2"')],
  ["single quotes and export", CLEAN.replace(/^(\w+)=(.*)$/gm, "export $1='$2'")],
  ["comments and blank lines", `# AGENTBEACON_HOLD=1s\n\n${CLEAN.replaceAll("\n", "  # why\n\n")}`],
  [
    "spaces, and no last newline",
    CLEAN.replace(/^(\w+)=/gm, "  $1 = ")
      .replace(",", ", ")
      .trim(),
  ],
  ["empty settings", `${CLEAN}AGENTBEACON_HTTP_PORT=\nAGENTBEACON_QUIET_HOURS=""\n`],
])("a .env with %s reads like a clean one", (_name, content) => {
  expect(fromFile(content)).toEqual(fromFile(CLEAN));
  expect(fromFile(content)).toMatchObject({ rules: { hold: 90_000 }, tokens: [{ secret: "one" }, { name: "Studio" }] });
});

test.each([
  ["AGENTBEACON_HOLD 5s", /line 2: AGENTBEACON_HOLD needs "="/],
  ["agentbeacon_hold=5s", /line 2: write it as/],
  ["AGENTBEACON_HOLD=“5s”", /line 2: .* curly quotes/],
  ['AGENTBEACON_HOLD="5s', /line 2: .* unclosed quote/],
  ["AGENTBEACON_TOKENS=MB16:ab#cd", /line 2: .* Put the value in quotes/],
])("the line %s is refused, where it would be skipped or misread", (line, message) => {
  expect(() => fromFile(`# Settings\n${line}\n`)).toThrow(message);
});

test("a .env saved as UTF-16 says so", () => {
  expect(() => fromFile(Buffer.from(`\ufeff${CLEAN}`, "utf16le"))).toThrow("Save it as UTF-8");
});

test("the environment outranks the file", () => {
  expect(fromFile(CLEAN, { AGENTBEACON_HOLD: "0" }).rules.hold).toBe(0);
});

test.each([
  ["HTTP_PORT", "eighty"],
  ["MQTT_PORT", "70000"],
  ["HOLD", "soon"],
  ["DEFAULT_DEADLINE", "0"],
  ["DEFAULT_DEADLINE", "8d"],
  ["NOTIFY_FAILED", "maybe"],
  ["QUIET_HOURS", "night"],
  ["WEBHOOK_FORMAT", "slack"],
  ["TLS_CERT", "/nowhere.pem"],
])("a wrong %s names the setting", (name, value) => {
  expect(() => readSettings(prefixed({ [name]: value }))).toThrow(new RegExp(`^AGENTBEACON_${name}: `));
});

test.each([
  ["TOKENS", "hunter2"],
  ["TOKENS", "a:hunter2,b:hunter2"],
  ["WEBHOOK_URL", "ntfy.sh/hunter2"],
  ["WEBHOOK_URL", "http://me:hunter2%@127.0.0.1/"],
  ["WEBHOOK_SECRET", "hunter2"],
  ["WEBHOOK_AUTHORIZATION", "Bearer hunter2é"],
])("a wrong %s names the setting, and does not quote it", (name, value) => {
  expect(() => readSettings(prefixed({ [name]: value }))).toThrow(new RegExp(`^AGENTBEACON_${name}: (?!.*hunter2)`));
});

test("a misspelt setting is noticed, and a work machine's is not", () => {
  expect(readSettings(prefixed({ WEBHOK_URL: "x", SEND_TEXT: "off", MQTT_TLS: "off" })).unknown).toEqual([
    "AGENTBEACON_WEBHOK_URL",
  ]);
});
