import { expect, test } from "vitest";
import { runsCommand } from "../src/courier/command-start.ts";
import { mask } from "../src/privacy/mask.ts";
import { maskedCommand, shorten } from "../src/privacy/outgoing.ts";

// Made up, and put together here so that no scanner takes them for real ones.
const BODY = "a1B2c3D4e5F6g7H8i9J0";

test.each([
  ["export OPENAI_API_KEY=hunter2 && run", "export OPENAI_API_KEY=[masked] && run"],
  ["DB_PASSWORD='two words' make", "DB_PASSWORD=[masked] make"],
  ['{"client_secret": "hunter2"}', '{"client_secret": [masked]}'],
  ["password: hunter", "password: [masked]"],
  ["deploy --token hunter2 --prod", "deploy --token [masked] --prod"],
  ["curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer [masked]' x"],
  ["curl -H 'X-Api-Key: hunter2' x", "curl -H 'X-Api-Key: [masked]' x"],
  ["curl -u me:hunter2 x", "curl -u me:[masked] x"],
  ["psql postgres://me:p@ss@db/shop", "psql postgres://me:[masked]@db/shop"],
  ["mysql -uroot -phunter2 shop", "mysql -uroot -p[masked] shop"],
  ["get /x?access_token=hunter2&page=2", "get /x?access_token=[masked]&page=2"],
  ...["sk-ant-", "sk_live_", "ghp_", "glpat-", "xoxb-", "whsec_", "abt_", "tk_"].map((kind) => [
    `use ${kind}${BODY}.`,
    "use [masked].",
  ]),
  [`id AKIA${"ABCD2345".repeat(2)}`, "id [masked]"],
  [`jwt eyJ${BODY}.${BODY}.${BODY}`, "jwt [masked]"],
  [`key -----BEGIN RSA PRIVATE ${"KEY"}-----\nabc\ndef`, "key [masked]"],
  [`bare ${BODY}${BODY}`, "bare [masked]"],
  ["POST /api/v1/waits/79a7a29a-dd5a-4cbf/resolve", "POST /api/v1/waits/[masked]/resolve"],
])("the secret in %j is masked", (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test.each([
  "The token: it expired, so I asked for a new password.",
  "git checkout 9fceb02d0ae598e95dc970b74767f19372d61af8",
  "Edit: /home/dev/shop/src/components/CheckoutForm2/PaymentMethodSelector.tsx",
  "session e5c5b911-4cbd-4d7d-b573-4e959c625b3d at https://example.com:8443/a@b",
  "mkdir -p build && pip install sk-learn",
])("%j is left as it is", (text) => {
  expect(mask(text)).toBe(text);
});

test("a secret that the cut would split is masked first", () => {
  expect(shorten(`${"a ".repeat(95)}ghp_${BODY} and more`, 200)).not.toContain("ghp_");
});

test("a masked or overlong command is still known by its process, and by no other", () => {
  const long = `cat > notes <<END\n${"words ".repeat(5000)}\nEND`;
  for (const command of ["curl -u me:hunter2 --fail x", long]) {
    expect(runsCommand(["bash", "-c", command], maskedCommand(command))).toBe(true);
  }
  expect(runsCommand(["bash", "-c", "curl -u me:hunter2 --fail y"], maskedCommand("curl -u me:x --fail x"))).toBe(
    false,
  );
  expect(runsCommand(["bash", "-c", "ls"], "[masked]")).toBe(false);
});
