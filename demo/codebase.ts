// The project that the demo's model works on: a billing service with two bugs, a missing feature and real tests.
import { logText, sourceCode } from "../harness/opencode/content.ts"
import type { Files } from "../harness/opencode/sandbox.ts"

const AREAS = {
  billing: ["invoice", "line-items", "tax", "discounts", "currency", "credit-notes", "export"],
  webhooks: ["dispatcher", "queue", "signing", "subscriptions", "delivery-log", "dead-letters"],
  api: ["router", "auth", "tenants", "errors", "middleware", "quotas", "metrics"],
  accounts: ["signup", "sessions", "passwords", "invites", "roles", "profile"],
  jobs: ["scheduler", "reminders", "renewals", "cleanup", "locks", "dunning"],
  reports: ["revenue", "churn", "usage", "csv", "periods"],
  storage: ["database", "migrations", "cache", "transactions"],
}

const MODULES = Object.entries(AREAS).flatMap(([area, names]) => names.map((name) => `src/${area}/${name}.ts`))

const moduleText = (path: string, seed: number): string =>
  `import { log } from "../${path.includes("accounts") ? "old-logger" : "logger"}"\n\n${sourceCode(seed, 4_000 + ((seed * 3_700) % 7_000))}`

/** A test file with many cases, so that a run prints as much as a real suite's. */
const suite = (module: string, name: string, check: string): string => `import assert from "node:assert"
import test from "node:test"
import * as subject from "../src/${module}"

for (let n = 1; n <= 12; n++) {
  test(\`${name}, case \${n}\`, () => assert.ok(${check}))
}
`

export const LIMITER = `/** Allows each tenant a number of requests in each minute. */
export function createLimiter(perMinute, now = Date.now) {
  const windows = new Map()
  return function allows(tenant) {
    const minute = Math.floor(now() / 60_000)
    const last = windows.get(tenant)
    const used = last?.minute === minute ? last.used : 0
    windows.set(tenant, { minute, used: used + 1 })
    return used <= perMinute
  }
}
`

export const CODEBASE: Files = {
  ...Object.fromEntries(MODULES.map((path, seed) => [path, moduleText(path, seed)])),
  "logs/webhooks.log": logText(1, 40_000),
  "src/billing/total.mjs": `/** The total in cents of prices in dollars. */
export const total = (prices) => prices.reduce((sum, price) => sum + Math.floor(price * 100), 0)
`,
  "src/webhooks/backoff.mjs": `/** Milliseconds to wait before an attempt, counted from 1. */
export const backoff = (attempt) => 1000 * 2 ** attempt
`,
  "test/total.mjs": suite("billing/total.mjs", "totals are exact", "subject.total([n + 0.35]) === 100 * n + 35"),
  "test/backoff.mjs": suite("webhooks/backoff.mjs", "waits a minute at most", "subject.backoff(n) <= 60_000"),
  "test/limiter.mjs": suite(
    "api/limiter.mjs",
    "allows exactly the limit",
    'Array(20).fill("acme").filter(subject.createLimiter(n, () => 0)).length === n',
  ),
}
