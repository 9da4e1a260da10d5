import manifest from "../../../package.json" with { type: "json" };
import { DEFAULT_PORTS, LIMITS, TIMING } from "../src/limits.ts";
import { gatewayMessageSchema, sessionSchema, summarySchema, waitSchema } from "../src/schemas/session.ts";
import { COLOURS, RANK_SETTLED, STATUSES } from "../src/status.ts";
import { TOPICS } from "../src/topics.ts";

function constantName(name: string): string {
  return name.replace(/[A-Z]/g, "_$&").toUpperCase();
}

function defines(prefix: string, values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `#define ${prefix}_${constantName(name)} ${JSON.stringify(value)}`)
    .join("\n");
}

function fieldNames(prefix: string, schema: { shape: object }): string {
  return defines(prefix, Object.fromEntries(Object.keys(schema.shape).map((name) => [name, name])));
}

function hex(colour: string): string {
  return colour.replace("#", "0x");
}

/** The firmware's view of the contract. A renamed field or topic then fails its build, not its users. */
export function cHeader(): string {
  const sections = [
    "// Generated from shared/contract by `npm run generate`. Do not edit.\n#pragma once",
    defines("FIRMWARE", { version: manifest.version }),
    defines("CONTRACT", {
      version: sessionSchema.shape.v.value,
      payloadBytes: LIMITS.sessionPayloadBytes,
      keyBytes: 3 * LIMITS.keyPartBytes + 2,
      silenceMs: TIMING.silenceMs,
      mqttPort: DEFAULT_PORTS.mqtt,
    }),
    defines("TOPIC", TOPICS),
    [
      "// A status is also the rank of a session that is neither acknowledged nor stale.",
      "typedef enum {",
      ...STATUSES.map((status) => `  STATUS_${constantName(status)},`),
      "  STATUS_COUNT",
      "} status_t;",
      `#define RANK_SETTLED ${RANK_SETTLED}`,
      `#define STATUS_NAMES {${STATUSES.map((status) => `"${status}"`).join(", ")}}`,
      `#define STATUS_COLOURS {${STATUSES.map((status) => hex(COLOURS[status])).join(", ")}}`,
      `#define COLOUR_SETTLED ${hex(COLOURS.stale)}`,
    ].join("\n"),
    fieldNames("FIELD_SESSION", sessionSchema),
    fieldNames("FIELD_WAIT", waitSchema),
    fieldNames("FIELD_LIMIT", sessionSchema.shape.limit.unwrap()),
    fieldNames("FIELD_SUMMARY", summarySchema),
    fieldNames("FIELD_GATEWAY", gatewayMessageSchema),
  ];
  return `${sections.join("\n\n")}\n`;
}
