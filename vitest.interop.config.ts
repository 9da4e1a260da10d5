import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/interop/**/*.test.ts", "{gateway,tools,test}/**/*.slow.test.ts"],
    globalSetup: "test/support/build-first.ts",
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
