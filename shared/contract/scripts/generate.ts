// Writes what is generated from the contract. With --check it only says what is stale.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { readTextFile } from "../src/home.ts";
import * as contract from "../src/index.ts";
import { cHeader } from "./c-header.ts";

const schemas: Record<string, z.ZodType> = {
  report: contract.reportSchema,
  resolution: contract.resolutionSchema,
  "ack-command": contract.ackCommandSchema,
  batch: contract.batchSchema,
  observation: contract.observationSchema,
  session: contract.sessionSchema,
  alert: contract.alertSchema,
  summary: contract.summarySchema,
  gateway: contract.gatewayMessageSchema,
  "history-event": contract.historyEventSchema,
};

const files = new Map([["firmware/core/generated/contract.h", cHeader()]]);
for (const [title, schema] of Object.entries(schemas)) {
  // The input side leaves objects open, so a consumer that validates survives new fields.
  const json = { title, ...z.toJSONSchema(schema, { io: "input" }) };
  files.set(`shared/contract/schema/${title}.json`, `${JSON.stringify(json, null, 2)}\n`);
}

for (const [path, content] of files) {
  if (readTextFile(path) === content) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}
