import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{shared,gateway,tools,firmware,test}/**/*.test.ts"],
    exclude: ["**/node_modules/**", "test/interop/**", "**/*.slow.test.ts"],
    globalSetup: "test/support/build-first.ts",
    // Most tests wait on a socket or a child process, so they overlap well even on two cores.
    maxWorkers: 5,
    isolate: false,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
