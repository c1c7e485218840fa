// The commands that report on a session.

import { describe, expect, test, vi } from "vitest"
import { answer, code, read, shell, step, thinking, user } from "../../harness/core/builders.ts"
import { COMMANDS, commandLine } from "../../harness/core/commands.ts"
import { contextReport } from "../../lib/commands/context.ts"
import { sidebarLines } from "../../lib/commands/sidebar.ts"
import { formatDollars } from "../../lib/common/format.ts"
import { sum } from "../../lib/common/numbers.ts"

const work = (count) => [
  user("Go"),
  ...Array.from({ length: count }, (_, at) => thinking(code("t", 100), step(shell(`job ${at}`, code(at, 3000))))),
  answer("Done."),
]

async function worked(count, setup = {}) {
  const line = commandLine(setup)
  await line.chat.play(...work(count))
  return line
}

const ledgerOf = (chat) => chat.engine.withView(chat.id, ({ input }) => input.billing.ledger)

const CHILD = {
  id: "ses_child",
  name: "Find the bug",
  agent: "explore",
  origin: "task",
  status: "running",
  durationMs: 75_000,
  tokens: { input: 42_000, output: 900 },
  cost: 0.25,
  keptOutTokens: 12_000,
}

describe("the command line", () => {
  test.each(["", "  ", "HELP", "nonsense", "constructor"])("%j gets a help that lists every command", async (line) => {
    const text = await commandLine().dcp(line)
    for (const { name } of COMMANDS) expect(text).toContain(`/dcp ${name}`)
  })

  test.each(["STATS", " stats\t\n", '"stats"', "\u00a0Stats"])("%j is stats", async (line) => {
    expect(await commandLine().dcp(line)).toMatch(/^Secateur: this session/)
  })

  test.each(COMMANDS.map(({ name }) => name))("%s answers in an empty session", async (name) => {
    expect(await commandLine().dcp(name)).not.toMatch(/^$|PROMPT|failed|NaN|undefined|Infinity/)
  })

  test("an argument that a command does not take stops it", async () => {
    const { dcp } = await worked(1)
    expect(await dcp("off topic")).toContain("takes no argument")
    expect(await dcp("doctor")).toContain("Pruning: on")
  })

  test("a failure of the host and an overlong line are answers", async () => {
    const { dcp } = commandLine({ host: { history: () => Promise.reject(new Error("disk on fire")) } })
    expect(await dcp("stats")).toBe("The command failed: disk on fire")
    expect(await dcp(`pin ${"x".repeat(30_000)}`)).toContain("characters at most")
  })
})

describe("stats", () => {
  test("shows the ledger's saving, the cuts by reason and both trends", async () => {
    const { chat, dcp } = await worked(80)
    const { dollars, unprunedDollars } = (await ledgerOf(chat)).sums
    const text = await dcp("stats")
    expect(text).toContain(`Net saved: ${formatDollars(unprunedDollars - dollars)} (`)
    expect(text).toMatch(/81 requests, \d+% cache hits, 0 recalls\nTokens cut: [\d.]+k stale/)
    expect(text).toMatch(/^[▁-█]{20,} \S+ sent\n▁[▁-█]+█ \S+ unpruned$/m)
  })

  test("adds other sessions into the totals only", async () => {
    const { chat, dcp } = await worked(2)
    await dcp("stats")
    chat.engine.flush()
    chat.id = "ses_other"
    expect(await dcp("stats")).toMatch(/No requests yet.*All sessions \(1\).*3 requests/s)
  })

  test("says why cuts wait", async () => {
    const { chat, dcp } = commandLine()
    await chat.play(user(code("brief", 50_000)), step(read("a.ts")), step(read("a.ts")), answer("Ok"))
    expect(await dcp("stats")).toMatch(/Waiting: [\d.k]+ tokens\. \w.*\./)
  })

  test("puts a problem with the configuration first", async () => {
    expect(await commandLine({ options: { protectedTool: [] } }).dcp("stats")).toMatch(
      /^! .*protectedTool.*\n! Nothing new is cut/,
    )
  })

  test("says that a sub-agent is not pruned", async () => {
    const { dcp } = await worked(2, { host: { session: async () => ({ parentID: "ses_parent" }) } })
    expect(await dcp("stats")).toMatch(/sub-agent, so nothing was pruned.*All sessions \(0\)/s)
  })
})

test("context's categories add up to the request, with the largest item first", async () => {
  const { chat, dcp } = await worked(60)
  await chat.play(user("More"), step(read("big.ts", code("big", 9000))), answer("Ok"))
  const { size, categories, largest } = await chat.engine.withView(chat.id, contextReport)
  expect(sum(categories.map(({ tokens }) => tokens))).toBeCloseTo(size, -1)
  expect(largest[0].label).toBe("#64 read big.ts")
  const text = await dcp("context")
  for (const label of [
    "system",
    "user",
    "assistant",
    "reasoning",
    "bash",
    "read",
    "markers",
    "cut, and",
    "Room before",
  ]) {
    expect(text).toContain(label)
  }
})

describe("log and show", () => {
  test("log lists the newest cuts with reference, size and reason", async () => {
    const { dcp } = await worked(4)
    await dcp("sweep")
    expect(await dcp("log 3")).toMatch(/\(3 of 5\).*#5\.thought and 3 before it.*\d\.\dk {2}#5 bash `job 3` \(swept\)/s)
  })

  test.each([
    ["cd /home/me/projects/shop/packages/api && npm test -- orders", "… npm test -- orders"],
    ['export CI=true PAGER=cat GIT_EDITOR=:; NODE_OPTIONS="--a --b" git status', "… git status"],
    ['eval "$(mise activate bash)" && source .venv/bin/activate && pytest -x', "… pytest -x"],
    ["wc -l /home/me/projects/shop/packages/api/src/orders/refund.ts", "wc -l …/orders/refund.ts"],
    ["cd api && npm test", "cd api && npm test"],
  ])("log leaves the telling part of %s", async (command, shown) => {
    const { chat, dcp } = commandLine()
    await chat.play(user("Go"), step(shell(command)), answer("Ok"))
    await dcp("sweep")
    expect(await dcp("log")).toContain(`#2 bash \`${shown}\` (swept)`)
  })

  test("show prints a cut whole, in pages, and leaves it cut", async () => {
    const { chat, dcp } = commandLine()
    const output = code("long", 9000)
    await chat.play(user("Go"), step(shell("cat", output)), answer("Ok"))
    await dcp("sweep")
    const pages = [await dcp("show #2"), await dcp("show 2 2")]
    expect(pages[0]).toMatch(/cut: swept.*Page 1 of 2\. \/dcp show 2 page 2/s)
    for (const line of output.split("\n")) expect(pages.join("\n")).toContain(line)
    expect(await dcp("show 2 3")).toContain("from 1 to 2")
    expect(await dcp("show 9")).toContain("Nothing here has the reference")
    expect(await chat.after(user("Next"))).not.toContain(output)
  })

  test.each(["show 2", "preview 2", "preview", "log", "context", "agents", "forecast", "\x1b[2J"])(
    "%j prints no escapes",
    async (line) => {
      const name = "evil\x1b[2J\r\u202e"
      const recentSessions = async () => [{ id: "ses_test", title: name, createdAt: 0 }]
      const { chat, dcp } = commandLine({ children: [{ ...CHILD, name }], commandHost: { recentSessions } })
      await chat.play(user("Go"), step(shell(name, `${name}\n${code("x")}`)), answer("Ok"))
      if (!/context|preview/.test(line)) await dcp("sweep")
      const text = await dcp(line)
      expect(text).toContain("\\u001b[2J")
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u)
    },
  )
})

test("doctor reports settings with their source, the model, the log and what is wrong", async () => {
  const options = { schedule: "eager", debgu: true, agents: { biuld: { enabled: false }, Plan: { enabled: false } } }
  const { chat, dcp } = await worked(3, { options, commandHost: { limitations: ["No toasts here."] } })
  const text = await dcp("doctor")
  expect(text).toMatch(/^! .*debgu.*\n! .*"biuld", but the agents are: build, plan\.\n\n/)
  expect(text).toMatch(/From the plugin's options.*\n- schedule: "eager"/)
  expect(text).toContain("$3.00 in, $15.00 out, $0.30 cache read, $3.75 cache write")
  for (const part of ["Cache: seen working", "Note: No toasts here.", chat.engine.log.path()])
    expect(text).toContain(part)
})

test("context stores the state only when messages have been numbered since it last did", async () => {
  const { chat, dcp } = await worked(2)
  const { store } = chat.engine
  const write = vi.spyOn(store, "write")
  const writes = () => write.mock.calls.filter(([kind]) => kind === "state").length
  await dcp("context")
  await dcp("context")
  expect(writes()).toBe(1)

  await chat.after(user("More"))
  await dcp("context")
  expect(writes()).toBe(2)
  expect(store.read("state", chat.id).keys).toHaveLength(chat.history.length)
})

test("agents lists children, and stops one or says why not", async () => {
  const { dcp } = commandLine({ children: [CHILD] })
  expect(await dcp("agents")).toContain("explore, running, 1m 15s, ses_child\n42.0k in, 900 out, $0.25, 12.0k kept out")
  expect(await dcp("agents STOP ses_child")).toContain("cancelled")
  expect(await dcp("agents stop ses_other")).toMatch(/^"ses_other" is not a child/)
})

test("the sidebar shows the gauge, the cuts, the saving and running children", async () => {
  const { chat, context } = await worked(80, { children: [CHILD, { ...CHILD, name: "Over", status: "completed" }] })
  const lines = await sidebarLines(context(), chat.id)
  expect(lines.join("\n")).toMatch(
    /^[█░]+ \d+% to compaction\n[\d.]+k cut, \S+ waiting\n\$\S+ \(\d+%\) net saved\n• Find the bug running$/,
  )
})

test("doctor names the cause of a pause that is no fault of the configuration", async () => {
  const { dcp } = await worked(1, { host: { session: () => Promise.reject(new Error("down")) } })
  expect(await dcp("doctor")).toContain("Pruning: paused. OpenCode did not say whether this session is a sub-agent.")
})
