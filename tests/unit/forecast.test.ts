// Replaying sessions with and without the plugin, and `/dcp forecast`.

import { describe, expect, test } from "vitest"
import { answer, code, edit, idle, read, shell, step, thinking, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { CLAUDE, conversation } from "../../harness/core/conversation.ts"
import { costOf } from "../../lib/billing/prices.ts"
import { sum } from "../../lib/common/numbers.ts"
import { makeForecast } from "../../lib/forecast/forecast.ts"
import { replay } from "../../lib/forecast/replay.ts"
import { savedShare, totalOf } from "../../lib/forecast/tally.ts"
import { forecastText } from "../../lib/forecast/text.ts"
import { promptTokens } from "../../lib/transcript/message.ts"

const work = (count) => [
  user("Go"),
  ...Array.from({ length: count }, (_, at) => thinking(code("t", 100), step(shell(`job ${at}`, code(at, 3000))))),
  answer("Done."),
]

async function played(messages, setup = {}) {
  const chat = conversation(setup)
  await chat.play(...messages)
  return chat
}

/** A history as a session with no plugin stores it. */
const recorded = async (messages, setup = {}) =>
  (await played(messages, { ...setup, options: { enabled: false } })).history

function recordingOf(messages, { model, options, ...more } = {}) {
  const { host, config, root, toolTokens } = conversation({ options }).engine
  const modelFor = async () => ({ ...CLAUDE, ...model })
  const session = { title: "Work", root, isSubAgent: false, agent: "build", countFrom: 0 }
  return { ...session, messages, host, settings: config.settings, toolTokens, modelFor, ...more }
}

const compared = async (messages, setup = {}) => totalOf((await replay(recordingOf(messages, setup))).models)

const forecastOf = (...recordings) =>
  makeForecast(recordings.map((recording) => ({ name: recording.title, read: async () => recording })))

const billOf = (history) => sum(history.map(({ usage }) => (usage ? costOf(CLAUDE, usage) : 0)))

describe("a replay", () => {
  test.each([true, false])("comes close to a paired run (caching: %s)", async (caches) => {
    const [bare, live] = [await recorded(work(80), { caches }), (await played(work(80), { caches })).history]
    const { plain, pruned } = await compared(bare)
    expect(plain.cost / billOf(bare)).toBeCloseTo(1, 1)
    expect(pruned.cost / billOf(live)).toBeCloseTo(1, 1)
    expect(pruned.cost).toBeLessThan(0.9 * plain.cost)
  })

  test("gives the same answer for a session that was recorded with the plugin on", async () => {
    const [bare, live] = [await compared(await recorded(work(80))), await compared((await played(work(80))).history)]
    expect(savedShare(live)).toBeCloseTo(savedShare(bare), 1)
  })

  test("charges only our prompt where the agent does not prune", async () => {
    const options = { agents: { build: { enabled: false } } }
    const history = await recorded(work(20))
    const { plain, pruned } = await compared(history, { options })
    expect(pruned.sent - plain.sent).toBeCloseTo(pruned.uses.plugin, -2)
    expect(pruned.uses.plugin).toBeGreaterThan(0)
    const free = await compared(history, { options, toolTokens: { recall: 0, compress: 60 } })
    expect(free.pruned).toEqual(free.plain)
  })

  test("accounts for every token sent", async () => {
    for (const { uses, sent } of Object.values(await compared(await recorded(work(60))))) {
      expect(sum(Object.values(uses)) / sent).toBeCloseTo(1, 3)
      expect(uses.shell).toBeGreaterThan(uses.fixed)
    }
  })

  test("bills the whole prompt afresh after a pause that the cache does not outlast", async () => {
    const history = await recorded(work(10))
    const paused = history.map((message, at) => (at < 8 ? message : { ...message, time: message.time + 600_000 }))
    const model = { id: "test/other" }
    const [steady, late] = [await compared(history, { model }), await compared(paused, { model })]
    expect((late.plain.uncached - steady.plain.uncached) / promptTokens(history[7].usage)).toBeCloseTo(1, 1)
    // On the model that it was recorded with, the recording shows that the cache was still there.
    expect((await compared(paused)).plain.uncached).toBe((await compared(history)).plain.uncached)
  })
})

test("a provider that was recorded to miss its cache misses in the replay too", async () => {
  const history = (await recorded(work(20))).map((message, at) => {
    if (!message.usage || at % 3 > 0) return message
    const cacheRead = at % 2 === 0 ? 0 : Math.round(0.6 * message.usage.cacheRead)
    return { ...message, usage: { ...message.usage, cacheRead, cacheWrite: promptTokens(message.usage) - cacheRead } }
  })
  expect((await compared(history)).plain.cost / billOf(history)).toBeCloseTo(1, 1)
})

describe("fetching again", () => {
  const FILE = "function settle(order) {\n  return charge(order.total, order.customer)\n}\n"
  const options = { schedule: "eager", tidy: false }
  const fetchesFor = async (reply, steps = 60) => {
    const opening = [user("Go"), step(read("/project/pay.ts", `${code("a")}\n${FILE}${code("b")}`))]
    return compared(await recorded([...opening, ...idle(steps), reply]), { options })
  }
  const quoting = step(edit("/project/pay.ts", "  return charge(order.total, order.customer)", "  return 0"))

  test("is charged where an edit quotes a file that was cut, and not while the file is in view", async () => {
    const [late, early, unrelated] = [
      await fetchesFor(quoting),
      await fetchesFor(quoting, 2),
      await fetchesFor(idle(1)[0]),
    ]
    expect([late, early, unrelated].map(({ pruned }) => pruned.fetches)).toEqual([1, 0, 0])
    expect(late.plain.fetches).toBe(0)
    expect(late.pruned.requests).toBe(late.plain.requests + 1)
    expect(late.pruned.uncached - unrelated.pruned.uncached).toBeGreaterThan(2000)
  })

  test("is charged for several names that only a cut result showed, and not for one", async () => {
    const listing = `${code("a")}\nuses retryBudget and MAX_BACKOFF\n${code("b")}`
    const fetches = async (text) => {
      const history = await recorded([user("Go"), step(shell("make", listing)), ...idle(60), answer(text)])
      return (await compared(history, { options: { ...options, strategies: { stale: { hints: false } } } })).pruned
        .fetches
    }
    expect([await fetches("Raise retryBudget and MAX_BACKOFF."), await fetches("Raise retryBudget.")]).toEqual([1, 0])
  })
})

describe("compactions", () => {
  const small = { id: "test/small", window: 132_000, usable: 100_000 }
  const withSummary = async (before) => {
    const chat = await played(work(before), { options: { enabled: false } })
    chat.world.visibleFrom = chat.history.length
    await chat.play({ ...answer("What happened so far."), author: "summary" }, ...work(3))
    return chat.history
  }
  const counts = ({ plain, pruned }) => [plain.compactions, pruned.compactions]

  test("happen where a smaller window fills, and are billed", async () => {
    const history = await recorded(work(60))
    const { plain, pruned } = await compared(history, { model: small })
    expect(plain.compactions).toBeGreaterThan(pruned.compactions)
    expect(plain.largest).toBeLessThan(small.usable + 5000)
    const manual = await compared(history, { model: { ...small, hostCompacts: false } })
    expect(manual.plain.compactions).toBe(0)
  })

  test("are not made up where the recording shows that the window was larger than listed", async () => {
    const { plain } = await compared(await recorded(work(60)), { model: { ...small, id: CLAUDE.id } })
    expect(plain.compactions).toBe(0)
  })

  test("that were recorded count as avoided only where the window was full", async () => {
    const history = await withSummary(60)
    const usable = promptTokens(history[61].usage)
    expect(counts(await compared(history, { model: { window: usable + 32_000, usable } }))).toEqual([1, 0])
    expect(counts(await compared(history))).toEqual([1, 1])
  })
})

describe("a forecast", () => {
  test("never lets a priced session speak for unpriced ones", async () => {
    const long = recordingOf(await recorded(work(120)), { model: { id: "test/free", tiers: [] } })
    const made = await forecastOf(recordingOf(await recorded(work(0))), long, long, long)
    const [, total, row] =
      /Quota: (\d+)% less.* 3 sessions\nMoney: [\d.]+% more.* 1 session\n.*?(\d+)% less +Work/s.exec(forecastText(made))
    expect(Number(total)).toBeGreaterThan(30)
    expect(total).toBe(row)
    expect(forecastText(made)).toContain("1 of 4 sessions would have cost more, by $0.0")
  })

  test("keeps sub-agents apart, and leaves them unpruned", async () => {
    const history = await recorded(work(60))
    const made = await forecastOf(recordingOf(history), recordingOf(history, { isSubAgent: true }))
    expect(made.totals).toMatchObject([{ sessions: 1, plain: { requests: 61 } }])
    expect(made.subAgents).toMatchObject([{ sessions: 1, plain: made.totals[0].plain, pruned: made.totals[0].plain }])
  })

  test("prunes the sub-agents that subagents.prune covers", async () => {
    const history = await recorded(work(60))
    const under = (prune) => compared(history, { isSubAgent: true, options: { subagents: { prune } } })
    const [covered, other] = [await under(["build"]), await under(["explore"])]
    expect(covered.pruned.cost).toBeLessThan(0.9 * covered.plain.cost)
    expect(other.pruned).toEqual(other.plain)
  })
})

describe("/dcp forecast", () => {
  test("shows progress, changes nothing and lets other work run", async () => {
    const { chat, dcp, progress } = commandLine()
    await chat.play(...work(40))
    const records = () => chat.engine.withView(chat.id, ({ input }) => [input.state, input.billing])
    const before = await records()
    let turns = 0
    let ticker = setImmediate(function tick() {
      turns++
      ticker = setImmediate(tick)
    })
    expect(await dcp("forecast")).toMatch(/1 session and 41 requests replayed.*This one.*It cannot know/s)
    clearImmediate(ticker)
    expect(turns).toBeGreaterThan(20)
    expect(progress).toEqual(["Forecast: replaying session 1 of 1…"])
    expect(await records()).toEqual(before)
  })

  test("leaves a history with its source and not with a fork, and goes on past a session that fails", async () => {
    const history = await recorded(work(9))
    const forkedAt = history[8].time
    const histories = { fork: history, unused: history.slice(0, 8), source: history.slice(0, 8) }
    const created = { lost: 0, fork: forkedAt, unused: forkedAt, source: 0 }
    const { dcp } = commandLine({
      host: {
        history: async (id) => ({ all: histories[id] ?? (await Promise.reject(new Error("gone"))), visible: [] }),
      },
      commandHost: {
        recentSessions: async () => Object.entries(created).map(([id, createdAt]) => ({ id, title: id, createdAt })),
      },
    })
    const text = await dcp("forecast")
    expect(text).toMatch(/"lost": gone.*2 sessions and 10 requests/s)
    expect(text).toMatch(/source: .*, 7 requests/)
    expect(text).toMatch(/fork: .*, 3 requests/)
    expect(await dcp("forecast 1")).toContain("1 session and 3 requests")
  })
})
