// Units and properties first, then the same end-to-end tests on each real OpenCode.
import { fileURLToPath } from "node:url"
import { defineConfig } from "vitest/config"

const endToEnd = (host: string, groupOrder: number) => ({
  test: {
    name: `e2e-${host}`,
    include: ["tests/e2e/**/*.test.ts"],
    env: { E2E_HOST: host },
    testTimeout: 180_000,
    hookTimeout: 90_000,
    maxWorkers: 2,
    // A worker keeps its host from one test file to the next.
    isolate: false,
    sequence: { groupOrder },
  },
})

// For the tests that weigh the heap: while V8 optimises a function on another thread, it holds all that the function
// can reach, so a collection at that moment would find a finished request still alive.
const execArgv = ["--expose-gc", "--no-concurrent-recompilation"]

// The OpenCode 2 adapter reads the host's database through Bun, and the properties run on Node.
const alias = { "bun:sqlite": fileURLToPath(new URL("harness/hooks/v2/sqlite.ts", import.meta.url)) }

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["tests/unit/**/*.test.ts"], testTimeout: 30_000, execArgv } },
      { test: { name: "properties", include: ["tests/properties/**/*.test.ts"], testTimeout: 60_000, alias } },
      endToEnd("v1", 1),
      endToEnd("v2", 2),
    ],
  },
})
