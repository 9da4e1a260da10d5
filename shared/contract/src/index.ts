// Only the files under schemas/ load zod. The rest is safe to bundle into the hook and the page.
export * from "./duration.ts";
export * from "./errors.ts";
export * from "./identity.ts";
export * from "./limits.ts";
export * from "./schemas/api.ts";
export * from "./schemas/history.ts";
export * from "./schemas/login.ts";
export * from "./schemas/mute.ts";
export * from "./schemas/observation.ts";
export * from "./schemas/package.ts";
export * from "./schemas/parse.ts";
export * from "./schemas/report.ts";
export * from "./schemas/session.ts";
export * from "./status.ts";
export * from "./text.ts";
export * from "./topics.ts";
export * from "./wait-deadline.ts";
