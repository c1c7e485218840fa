// The figures of `/dcp stats` and the sidebar, against what the same work would have cost with no plugin.

import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { answer, code, edit, failed, idle, read, shell, step, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { sidebarLines } from "../../lib/commands/sidebar.ts"

const DAY = 24 * 60 * 60 * 1000
const UNPRICED = { tiers: [] }

const file = (name) => read(`${name}.ts`, code(name, 4000))
const reads = (count) => Array.from({ length: count }, (_, at) => step(file(`f${at}`)))
const billingOf = (chat) => chat.engine.withView(chat.id, ({ input }) => input.billing)
const sumsOf = async (chat) => (await billingOf(chat)).ledger.sums

/** A session in which the first turn's calls were cut, and the model then takes `steps`. */
async function afterCut(steps, setup = {}) {
  const line = commandLine({ options: { tidy: false }, ...setup })
  await line.chat.play(user("Look"), step(file("a")), step(shell("make", code("make", 4000))), answer("Seen."))
  await line.dcp("sweep")
  await line.chat.play(user("Go on"), ...steps, answer("Done."))
  return { ...line, sums: await sumsOf(line.chat) }
}

describe("after a cut", () => {
  test.each([
    ["a file read again", file("a")],
    ["a command that prints the same again", shell("make", code("make", 4000))],
  ])("%s is charged, with its step", async (_, call) => {
    const [without, again] = [await afterCut([]), await afterCut([step(call)])]
    expect(again.sums.dollars).toBeGreaterThan(1.2 * without.sums.dollars)
    expect(again.sums.unprunedRequests).toBe(without.sums.unprunedRequests)
    expect(again.sums.unprunedDollars).toBeCloseTo(without.sums.unprunedDollars, 3)
  })

  test.each([
    ["another file", file("b")],
    ["a command that prints something new", shell("make", code("news", 4000))],
  ])("%s is work that would have been done anyway", async (_, call) => {
    const [without, more] = [await afterCut([]), await afterCut([step(call)])]
    expect(more.sums.unprunedRequests).toBe(without.sums.unprunedRequests + 1)
    expect(more.sums.unpruned - without.sums.unpruned).toBeGreaterThan(more.sums.sent - without.sums.sent)
    expect(more.sums.rereads).toBe(0)
  })

  test("a step that also does new work counts, without the file that it reads again", async () => {
    const [only, both] = [await afterCut([step(file("b"))]), await afterCut([step(file("a"), file("b"))])]
    expect(both.sums.unprunedRequests).toBe(only.sums.unprunedRequests)
    expect(both.sums.unprunedDollars).toBeCloseTo(only.sums.unprunedDollars, 3)
  })

  test("files read again are counted, and failed edits only of a file that was not in view", async () => {
    const miss = (name) => step(failed(edit(`${name}.ts`), "Could not find oldString"))
    const { dcp } = await afterCut([miss("a"), step(file("a")), miss("a"), step(file("b")), miss("b")])
    expect(await dcp("stats")).toContain("After a cut: 1 file read again, 1 edit failed")
  })
})

describe("with no plugin", () => {
  const SMALL = { model: { window: 64_000, usable: 56_000 } }

  test("the host would have compacted, and the model read again a file that it then edits", async () => {
    const played = async (last) => {
      const { chat } = commandLine({ ...SMALL, options: { protectedFilePatterns: ["a.ts"] } })
      await chat.play(user("Go"), step(file("a")), ...reads(14), step(last), answer("Done."))
      return sumsOf(chat)
    }
    const [other, editing] = [await played(shell("true", "")), await played(edit("a.ts"))]
    expect(other).toMatchObject({ compactions: 0, compactionsAvoided: 1, unprunedRequests: other.requests + 1 })
    expect(editing.unprunedRequests).toBe(other.unprunedRequests + 1)
  })

  test("the host's compaction would have kept fewer of the steps that are long as JSON", async () => {
    const unprunedWith = async (quote) => {
      const { chat } = commandLine({ ...SMALL, options: { tidy: false } })
      const output = (at) => `a${at} ${quote.repeat(4)} `.repeat(1000)
      const logs = Array.from({ length: 18 }, (_, at) => step(shell(`make ${at}`, output(at))))
      await chat.play(user("Go"), ...logs, answer("Done."))
      const sums = await sumsOf(chat)
      expect(sums.compactionsAvoided).toBeGreaterThan(0)
      return sums.unpruned
    }
    // Both have as many tokens and characters, but JSON escapes a double quote.
    expect(await unprunedWith('"')).toBeLessThan(await unprunedWith("'"))
  })

  test("a result counts in full though the figures were looked at while its call was running", async () => {
    const { chat } = commandLine({ options: { tidy: false } })
    const finished = shell("make", code("make", 4000))
    await chat.play(user("Go"), step({ ...finished, result: "", status: "running" }))
    await sumsOf(chat)
    chat.history.push({ ...chat.history.pop(), calls: [finished] })
    await chat.play(answer("Done."))
    const { sent, unpruned } = await sumsOf(chat)
    expect(unpruned).toBeGreaterThan(0.9 * sent)
  })

  test("a compaction that the user asks for happens too, and is no saving", async () => {
    const { chat } = commandLine({ options: { tidy: false } })
    await chat.play(user("Go"), ...reads(3), answer("Done."))
    await sumsOf(chat)
    const usage = { input: 3000, cacheRead: 0, cacheWrite: 0, output: 500, reasoning: 0 }
    chat.world.visibleFrom = chat.history.length
    chat.history.push({ ...answer("The summary."), author: "summary", time: chat.world.now + 500, usage })
    await chat.play(user("Go on"), ...idle(3), answer("Done."))
    const sums = await sumsOf(chat)
    expect(sums).toMatchObject({ compactions: 1, compactionsAvoided: 0, unprunedRequests: sums.requests })
    expect(sums.unprunedDollars / sums.dollars).toBeGreaterThan(0.95)
    expect(sums.unprunedDollars).toBeLessThan(sums.dollars)
  })
})

describe("a model with no price", () => {
  test("gets sizes first, and a saving that is net of the cache", async () => {
    const [priced, { dcp, sums }] = [await afterCut(idle(2)), await afterCut(idle(2), { model: UNPRICED })]
    expect(sums.sent).toBeLessThan(0.8 * sums.unpruned)
    expect(sums.quota / sums.unprunedQuota).toBeCloseTo(priced.sums.dollars / priced.sums.unprunedDollars, 1)
    const text = await dcp("stats")
    expect(text).toMatch(
      /session\nNot read from the cache: .*\nTypical context: .*\nCompactions: .*\nNet saved: \S+ of quota/,
    )
    expect(text).not.toContain("$")
  })

  test("is counted in money where the settings give its prices", async () => {
    const options = { models: { "test/claude": { prices: { input: 3, output: 15 } } } }
    expect(await (await afterCut([], { model: UNPRICED, options })).dcp("stats")).toMatch(/session\nNet saved: -?\$/)
  })

  test("is charged for a rewrite even where its server reports no cache", async () => {
    const { chat, dcp } = commandLine({ model: { ...UNPRICED, local: true }, caches: false, options: { tidy: false } })
    await chat.play(user("Look"), step(file("a")), answer("Seen."), user(code("brief", 20_000)), answer("Ok."))
    const before = (await billingOf(chat)).balance
    await dcp("sweep 1")
    await chat.play(user("Go on"), answer("Done."))
    const { balance, ledger } = await billingOf(chat)
    expect(ledger.sums.sent).toBeLessThan(ledger.sums.unpruned)
    expect(before - balance).toBeGreaterThan(15_000)
    expect(await dcp("stats")).toMatch(/Net saved: -\d+% of local time/)
  })
})

describe("totals", () => {
  test("give priced and unpriced sessions each their own saving", async () => {
    const { chat, dcp } = await afterCut(idle(40), { model: UNPRICED })
    const [, quota] = /Net saved: (\d+% of quota)/.exec(await dcp("stats"))
    chat.engine.flush()
    chat.id = "ses_priced"
    chat.history.length = 0
    chat.world.model = { ...chat.world.model, id: "test/priced", tiers: commandLine().chat.world.model.tiers }
    await chat.play(user("Hello"), answer("Hello."))
    expect(await dcp("stats")).toMatch(
      new RegExp(`All sessions \\(2\\).*Net saved: -\\$\\S+ \\(-\\d+%\\), ${quota}`, "s"),
    )
  })

  test("count an unpriced session of format 1", async () => {
    const { chat, dcp } = commandLine()
    const sums = { requests: 9, sent: 1e5, unpruned: 2e5, cacheRead: 9e4, dollars: 0, unprunedDollars: 0 }
    const ledger = { sums: { ...sums, recalls: 0, compactionsAvoided: 0 }, cut: {} }
    mkdirSync(join(chat.home, "store"), { recursive: true })
    const record = { version: 1, ledger, growth: { estimated: 1, reported: 1 } }
    writeFileSync(join(chat.home, "store/deleted.jsonl"), JSON.stringify(record))
    expect(await dcp("stats")).toMatch(/All sessions \(1\).*Net saved: 34% of quota.*today: nothing/s)
  })

  test("of today and of the last seven days leave out what is older, and only a week is stored", async () => {
    const { chat, dcp } = commandLine()
    const saved = []
    for (const days of [0, 1, 6]) {
      chat.world.now += days * DAY
      await chat.play(user("Go"), answer("Done."))
      const { dollars, unprunedDollars } = await sumsOf(chat)
      saved.push(unprunedDollars - dollars)
    }
    const text = await dcp("stats")
    expect(text).toContain(`today: -$${(saved[1] - saved[2]).toFixed(4)}`)
    expect(text).toContain(`last 7 days: -$${(saved[0] - saved[2]).toFixed(4)}`)
    expect(Object.keys((await billingOf(chat)).ledger.days)).toHaveLength(2)
  })
})

test.each([{}, UNPRICED])("the sidebar shows the saving that stats does, for a model with %j", async (model) => {
  const { chat, dcp, context } = await afterCut(idle(10), { model })
  const [, saving] = /Net saved: (.*)/.exec(await dcp("stats"))
  expect(await sidebarLines(context(), chat.id)).toContain(`${saving} net saved`)
})

test("the stored record stays small however many files a session reads", async () => {
  const { chat } = commandLine()
  await chat.play(
    user("Go"),
    ...Array.from({ length: 20 }, (_, at) => step(...[..."abcdefghij"].map((name) => read(`${name}${at}.ts`, name)))),
  )
  expect(JSON.stringify(await billingOf(chat)).length).toBeLessThan(8000)
})
