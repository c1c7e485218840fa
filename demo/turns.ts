// What the user asks and what the scripted model does about it. The tools really run.
import { edit, glob, grep, read, shell, write } from "../harness/opencode/calls.ts"
import type { Reply, ToolCall } from "../harness/provider/reply.ts"
import { LIMITER } from "./codebase.ts"

export type Turn = { prompt: string; steps: Reply[] }

const step = (reasoning: string, ...calls: ToolCall[]): Reply => ({ reasoning, calls })
const runTests = (...names: string[]): ToolCall =>
  shell(`node --test ${names.map((name) => `test/${name}.mjs`).join(" ")}`)
const study = (question: string, area: string, ...names: string[]): Reply[] =>
  names.map((name) =>
    step(`${question} I have not ruled out ${name}.ts, so I will read it.`, read(`src/${area}/${name}.ts`)),
  )

export const TURNS: Turn[] = [
  {
    prompt: "Some invoices come out a cent short. Find out why and fix it.",
    steps: [
      step("I need the layout first, and a failing case.", glob("src/**/*"), runTests("total")),
      step("Some totals are low by one. That smells of rounding.", grep("function \\w+Invoice")),
      ...study("Where is a cent lost?", "billing", "invoice", "line-items", "tax", "discounts", "currency"),
      step("None of those rounds. Who does?", grep("Math\\.(floor|round)")),
      step("One hit, and it truncates.", read("src/billing/total.mjs"), read("test/total.mjs")),
      step("4.35 * 100 is just under 435.", edit("src/billing/total.mjs", "Math.floor", "Math.round")),
      step("Check the fix.", runTests("total")),
      ...study("Is the same mistake made elsewhere?", "billing", "credit-notes", "export"),
      { text: "`total` truncated prices such as 4.35 to 434 cents. It now rounds, and the tests pass." },
    ],
  },
  {
    prompt: "Customers say that webhooks sometimes arrive an hour late. Can you look into it?",
    steps: [
      step("The log should show what the late ones share.", read("logs/webhooks.log", { limit: 200 })),
      step("Many deliveries get a 503 and are retried.", grep("ERROR.*status=503")),
      ...study("What delays a retry?", "webhooks", "dispatcher", "queue", "subscriptions", "delivery-log"),
      step("The queue is sound. That leaves the wait between attempts.", grep("backoff")),
      step("It may have no ceiling.", read("src/webhooks/backoff.mjs"), runTests("backoff")),
      step(
        "The twelfth attempt waits 68 minutes.",
        edit("src/webhooks/backoff.mjs", "1000 * 2 ** attempt", "Math.min(60_000, 1000 * 2 ** attempt)"),
      ),
      step("Check the fix.", runTests("backoff")),
      ...study("Does anything rely on the long waits?", "webhooks", "dead-letters", "signing"),
      { text: "The wait between retries doubled without end. It now stops at a minute." },
    ],
  },
  {
    prompt: "Now add a rate limit for each tenant to the API. The tests for it are already there.",
    steps: [
      step("The tests are the specification.", read("test/limiter.mjs"), glob("src/api/*")),
      ...study("Where does a limit belong?", "api", "router", "middleware", "auth", "tenants", "quotas"),
      step("A counter for each tenant and minute is enough.", write("src/api/limiter.mjs", LIMITER)),
      step("Try it.", runTests("limiter")),
      step("It lets one too many through.", read("src/api/limiter.mjs")),
      step("The count is of earlier requests.", edit("src/api/limiter.mjs", "used <= perMinute", "used < perMinute")),
      step("Try again.", runTests("limiter")),
      ...study("How should a refusal be reported?", "api", "errors", "metrics"),
      { text: "`createLimiter` in src/api/limiter.mjs counts requests by tenant and minute. Its tests pass." },
    ],
  },
  {
    prompt: "Would that limit still hold if we ran two servers?",
    steps: [
      step("The counters are in memory. Is there a shared store?", glob("src/storage/*")),
      ...study("Could the counters live here?", "storage", "cache", "database", "transactions", "migrations"),
      step("The tenant's record is another candidate.", grep("interface Tenant")),
      step("I should see how a quota is charged today.", read("src/api/quotas.ts")),
      {
        text: "No. Each server counts alone, so a tenant would get twice the limit. The counters would have to be shared.",
      },
    ],
  },
  {
    prompt: "Leave that for now. The accounts code still uses the old logger: move it to the new one.",
    steps: [
      step("Find every user of it.", grep("old-logger")),
      ...["signup", "sessions", "passwords", "invites", "roles", "profile"].flatMap((name) => [
        ...study("Which calls rely on the old logger?", "accounts", name),
        step("Only the import has to change.", edit(`src/accounts/${name}.ts`, "../old-logger", "../logger")),
      ]),
      step("None should be left.", grep("old-logger")),
      step("Nothing else should have broken.", runTests("total", "backoff", "limiter")),
      { text: "All six modules now import the new logger, and nothing refers to the old one." },
    ],
  },
  {
    prompt: "Which background jobs could run twice at the same time?",
    steps: [
      step("List them first.", glob("src/jobs/*")),
      ...study("How is a job started?", "jobs", "scheduler", "locks"),
      step("Who takes a lock?", grep("acquire|withLock")),
      ...study("Does this job guard itself?", "jobs", "reminders", "renewals", "dunning", "cleanup"),
      step("Has it happened yet?", shell("grep -c 'WARN.*worker' logs/webhooks.log")),
      step("See those lines.", shell("grep 'WARN.*worker' logs/webhooks.log")),
      { text: "All four. None of them takes a lock, and renewals is the one that could charge twice." },
    ],
  },
  {
    prompt: "Does the rounding fix change any of the reports?",
    steps: [
      step("List them first.", glob("src/reports/*")),
      step("Who uses the totals?", grep("billing/total")),
      ...study("Does it add up prices itself?", "reports", "revenue", "usage", "churn", "periods", "csv"),
      step("Is there other rounding?", grep("Math\\.(floor|round|trunc)|toFixed")),
      step("Confirm what the fix does.", read("src/billing/total.mjs"), runTests("total")),
      { text: "No. None of the reports calls `total` or rounds a price." },
    ],
  },
  {
    prompt: "Note the limiter's weakness in its code, write the changelog, and check everything once more.",
    steps: [
      step("I need the file's present text.", read("src/api/limiter.mjs")),
      step(
        "One sentence will do.",
        edit("src/api/limiter.mjs", "each minute. */", "each minute. Each server counts alone. */"),
      ),
      step("What has changed?", shell("git status --short")),
      step("Reread the two fixes.", read("src/billing/total.mjs"), read("src/webhooks/backoff.mjs")),
      step(
        "Three entries.",
        write(
          "CHANGELOG.md",
          "- Round prices to the nearest cent.\n- Retry webhooks within a minute.\n- Limit each tenant's requests.\n",
        ),
      ),
      step("Run every test.", runTests("total", "backoff", "limiter")),
      step("Is anything left over?", grep("TODO|console\\.log")),
      { text: "The note and the changelog are written, and all 36 tests pass." },
    ],
  },
]
