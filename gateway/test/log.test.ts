import { expect, test } from "vitest";
import { createLog } from "../src/log.ts";

const SECRET = "S3cr3tS3cr3tS3cr3tS3cr3tS3cr3tS3cr3t";

test.each([
  ["a header", { headers: { Authorization: `Token ${SECRET}` } }],
  ["a bearer token in an error", { err: new Error(`sent Bearer ${SECRET} and failed`) }],
  ["JSON inside a text", { body: JSON.stringify({ authorization: SECRET }) }],
  ["a token of this gateway", { text: `abt_${SECRET}` }],
  ["a webhook secret", { err: new Error("outer", { cause: new Error(`whsec_${SECRET}`) }) }],
  ["a bot token in a URL", { url: `https://api.telegram.org/bot123456789:${SECRET}/sendMessage` }],
  ["a password in a URL", { url: `mqtt://me:${SECRET}@broker` }],
  ["a token in a query", { url: `https://ntfy.example/topic?auth=${SECRET}&x=1` }],
  ["a wait's handle", { path: `/api/v1/waits/${SECRET}/resolve` }],
])("the log drops %s, and stays JSON", (_name, fields) => {
  const lines = [];
  createLog({ destination: { write: (line) => lines.push(line) } }).error(fields, "failed");
  expect(lines[0]).not.toContain(SECRET);
  expect(lines[0]).toContain("[redacted]");
  expect(JSON.parse(lines[0])).toMatchObject({ level: "error", msg: "failed" });
});

test("the log drops a secret of no known shape, given its value", () => {
  const lines = [];
  createLog({ secrets: ['open "sesame"'], destination: { write: (line) => lines.push(line) } }).warn(
    'tried open "sesame" twice',
  );
  expect(JSON.parse(lines[0]).msg).toBe("tried [redacted] twice");
});
