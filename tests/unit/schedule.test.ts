// When waiting cuts are committed.
import { describe, expect, test } from "vitest"
import { answer, call, code, read, shell, step, thinking, user } from "../../harness/core/builders.ts"
import { CLAUDE, conversation, extendsRequest } from "../../harness/core/conversation.ts"
import { costOf } from "../../lib/billing/prices.ts"
import { modelFrom } from "../../lib/providers/listing.ts"
import { promptTokens } from "../../lib/transcript/message.ts"

const MINUTE = 60_000
const [PRICES] = CLAUDE.tiers

const work = (count, tokens = 2000, from = 0) =>
  Array.from({ length: count }, (_, at) => step(shell(`run${from + at}`, code(from + at, tokens))))

async function played(messages, setup = {}) {
  const chat = conversation(setup)
  await chat.play(user("Go"), ...messages)
  return chat
}

/** The input bill after each request. */
function bills({ history, world }) {
  let total = 0
  return history.flatMap(({ usage }) => {
    total += usage ? costOf(world.model, { ...usage, output: 0 }) : 0
    return usage ? [total] : []
  })
}

const rewritesAt = ({ requests }) =>
  requests.flatMap((request, at) => (at > 0 && !extendsRequest(requests[at - 1], request) ? [at] : []))

const firstCommit = async (setup) => rewritesAt(await played(work(90), setup))[0] ?? Number.POSITIVE_INFINITY

const UNPRUNED = { options: { enabled: false } }

describe("the bill", () => {
  test("60 steps with a repeated read every fifth cost no more than with no plugin", async () => {
    const steps = work(60, 600).map((made, at) => (at % 5 === 0 ? step(read("a.ts")) : made))
    expect(bills(await played(steps)).at(-1)).toBeLessThanOrEqual(bills(await played(steps, UNPRUNED)).at(-1))
  })

  test.for([500, 2000, 8000])("steps of %i tokens are never 5% behind, wherever the session ends", async (tokens) => {
    const [pruned, plain] = [bills(await played(work(90, tokens))), bills(await played(work(90, tokens), UNPRUNED))]
    expect(Math.max(...pruned.map((bill, at) => bill / plain[at]))).toBeLessThanOrEqual(1.05)
    expect(pruned.at(-1) / plain.at(-1)).toBeLessThan(0.8)
  })

  test("a commit frees enough that the next is far off", async () => {
    const commits = rewritesAt(await played(work(150)))
    expect(commits.length).toBeGreaterThan(3)
    expect(Math.min(...commits.slice(1).map((at, index) => at - commits[index]))).toBeGreaterThanOrEqual(6)
  })

  test("with nothing pruned, nothing is claimed", async () => {
    const chat = await played(work(5))
    const { cut, sums } = await chat.engine.withView(chat.id, ({ input }) => input.billing.ledger)
    expect(cut).toEqual({})
    expect(sums.unprunedDollars - sums.dollars).toBeLessThan(0)
  })
})

describe("prices", () => {
  test("a read price of 0.025 makes it wait longer", async () => {
    const cheapReads = { model: { tiers: [{ ...PRICES, cacheRead: 0.075 }] } }
    expect(await firstCommit(cheapReads)).toBeGreaterThan((await firstCommit({})) + 10)
  })

  test("a priced model that never reports a cache read is cut sooner", async () => {
    expect(await firstCommit({ caches: false })).toBeLessThan((await firstCommit({})) - 5)
  })

  test("a model with no price is taken to cache, and one with no limits is still pruned", async () => {
    const unknown = { tiers: [], window: 0, usable: 0 }
    const silent = await firstCommit({ model: unknown, caches: false })
    expect(Math.abs(silent - (await firstCommit({ model: unknown })))).toBeLessThanOrEqual(2)
    expect(silent).toBeGreaterThan(await firstCommit({ caches: false }))
    expect(silent).toBeLessThan(60)
  })

  test("a dearer tier is left as soon as it is entered", async () => {
    const tiers = [PRICES, { above: 60_000, input: 12, output: 60, cacheRead: 1.2, cacheWrite: 15 }]
    const steps = [step(call("skill", {}, code("skill", 30_000))), ...work(60, 1000)]
    const over = ({ history }) => history.filter(({ usage }) => usage && promptTokens(usage) > 60_000).length
    expect(over(await played(steps, { model: { tiers } }))).toBeLessThan(over(await played(steps)) / 2)
  })
})

describe("a cold cache", () => {
  async function commitsAfter(change, setup = {}) {
    const chat = await played(work(10), setup)
    expect(chat.rewrites()).toBe(0)
    change(chat.world)
    await chat.request()
    return chat.rewrites() === 1
  }
  const pause = (minutes) => (world) => {
    world.now += minutes * MINUTE
  }

  test("is used for what waits, after a pause that outlasts it", async () => {
    expect(await commitsAfter(pause(4))).toBe(false)
    expect(await commitsAfter(pause(6))).toBe(true)
    expect(await commitsAfter(pause(30), { model: { cache: "prefix" } })).toBe(false)
  })

  test("follows a switch of model", async () => {
    expect(await commitsAfter((world) => Object.assign(world, { model: { ...CLAUDE, id: "test/other" } }))).toBe(true)
  })

  test("comes later where the cache was seen to outlive such a pause", async () => {
    const chat = await played(work(3))
    pause(20)(chat.world)
    await chat.play(...work(7, 2000, 3))
    pause(20)(chat.world)
    await chat.request()
    expect(chat.rewrites()).toBe(0)
  })
})

test("on a prefix cache a later commit leaves the earlier digests as they were", async () => {
  const chat = await played(work(120), { model: { cache: "prefix" } })
  const [first, second] = rewritesAt(chat)
  expect(extendsRequest(chat.requests[first].slice(0, 2), chat.requests[second])).toBe(true)
})

describe("the window", () => {
  const small = { model: { window: 32_000, usable: 28_000 } }

  test("a 32k model never reaches the size at which the host compacts", async () => {
    const { history } = await played(work(100, 1500), small)
    expect(Math.max(...history.map(({ usage }) => (usage ? promptTokens(usage) + usage.output : 0)))).toBeLessThan(
      28_000,
    )
  })

  test("fresh steps go where nothing else makes room, but never an unseen result", async () => {
    const sent = await (await played(work(5, 6000), small)).after()
    expect(sent).not.toContain(code(0, 6000))
    expect(sent).toContain(code(4, 6000))
  })

  test("steps so large that six nearly fill it do not bring a rewrite each", async () => {
    const chat = await played(work(20, 20_000), { model: { window: 200_000, usable: 168_000 } })
    expect(chat.rewrites()).toBeLessThanOrEqual(5)
  })

  test("a size limit of the user's is kept, even before a commit would pay", async () => {
    const peak = ({ history }) => Math.max(...history.map(({ usage }) => (usage ? promptTokens(usage) : 0)))
    expect(peak(await played(work(24, 4000)))).toBeGreaterThan(70_000)
    expect(peak(await played(work(24, 4000), { options: { compress: { maxContextLimit: 60_000 } } }))).toBeLessThan(
      61_000,
    )
  })

  test("the default limit takes no file that is in use, and a written one does, without thrashing", async () => {
    const reads = Array.from({ length: 20 }, (_, at) => step(read(`${at}.ts`, code(at, 6000))))
    const model = { window: 200_000, usable: 192_000 }
    expect((await played(reads, { model })).rewrites()).toBe(0)
    const limited = await played(reads, { model, options: { compress: { maxContextLimit: 90_000 } } })
    expect(Math.max(...limited.history.map(({ usage }) => (usage ? promptTokens(usage) : 0)))).toBeLessThan(92_000)
    expect(limited.rewrites()).toBeLessThanOrEqual(2)
  })

  test("it is kept with the stale strategy off", async () => {
    const { history } = await played(work(40, 1500), {
      ...small,
      options: { strategies: { stale: { enabled: false } } },
    })
    expect(Math.max(...history.map(({ usage }) => (usage ? promptTokens(usage) : 0)))).toBeLessThan(28_000)
  })

  test("a window full of what must stay is not rewritten at every step", async () => {
    const chat = await played([step(call("skill", {}, code("skill", 24_000))), ...work(12, 100)], small)
    expect(chat.rewrites()).toBeLessThanOrEqual(2)
  })
})

describe("reasoning that is bound to the prefix", () => {
  test.for([
    ["claude-sonnet-4-6", "optional"],
    ["claude-sonnet-4-20250514", "optional"],
    ["claude-opus-5", "optional"],
    ["us.anthropic.claude-opus-5-1-v1", "bound"],
    ["claude-sonnet-6", "bound"],
    ["gpt-5.4", "optional"],
    ["gpt-6.2", "bound"],
    ["kimi-k2", "required"],
  ])("%s has %s reasoning", ([name, reasoning]) => {
    const listing = { id: `any/${name}`, apiName: name, tiers: [], window: 0, usable: 0 }
    expect(modelFrom({ ...listing, anthropicWire: false, interleaved: false }).reasoning).toBe(reasoning)
  })

  const BOUND = { model: { reasoning: "bound" } }
  const thoughts = (steps, from = 0) => steps.map((made, at) => thinking(`Thought ${from + at}.`, made))
  const thoughtsIn = (sent) =>
    [...sent.matchAll(/(?<!you noted: )Thought (\d+)\./g)].map(([, number]) => Number(number))

  test("is given up within a long turn too, but seldom, and never put back", async () => {
    const chat = await played(thoughts(work(90, 3000)), BOUND)
    const commits = rewritesAt(chat)
    expect(commits.length).toBeGreaterThan(0)
    expect(commits.length).toBeLessThanOrEqual(3)
    const sent = await chat.after(answer("Done."))
    expect(Math.min(...thoughtsIn(sent))).toBeGreaterThanOrEqual(commits.at(-1))
    chat.world.model = { ...CLAUDE, id: "test/other", reasoning: "required" }
    expect(thoughtsIn(await chat.after(user("More")))).not.toContain(0)
  })

  test("stays, with the cache, before the first step that changes", async () => {
    const skills = [0, 1, 2].map((at) => step(call("skill", { at }, code(`skill${at}`))))
    const chat = await played(thoughts([...skills, ...work(50, 3000)]), BOUND)
    const [first] = rewritesAt(chat)
    expect(thoughtsIn(chat.requests[first].map(({ reasoning }) => reasoning).join())).toEqual([0, 1, 2])
    expect(extendsRequest(chat.requests[first - 1].slice(0, 4), chat.requests[first])).toBe(true)
  })

  test("does not stop a limit of the user's from being kept", async () => {
    const options = { compress: { maxContextLimit: 60_000 } }
    const { history } = await played(thoughts(work(60, 3000)), { ...BOUND, options })
    expect(Math.max(...history.map(({ usage }) => (usage ? promptTokens(usage) : 0)))).toBeLessThan(62_000)
  })
})
