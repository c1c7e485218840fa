// What is inferred of a model from the host's listing of it.
import { describe, expect, test } from "vitest"
import { idle, read, step, user } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { cacheLifetime } from "../../lib/billing/cache.ts"
import { ratesAt } from "../../lib/billing/prices.ts"
import { modelFrom } from "../../lib/providers/listing.ts"

const listed = (id, more = {}) =>
  modelFrom({ id, apiName: "", tiers: [], window: 0, usable: 0, anthropicWire: false, interleaved: false, ...more })
const priced = (prices) => ({ tiers: [{ above: 0, input: 1, output: 5, cacheRead: 0.1, cacheWrite: 0, ...prices }] })

describe("a local model", () => {
  test.for([
    ["mine/qwen3", "http://localhost:8080/v1", true],
    ["mine/qwen3", "http://[::1]:8080/v1", true],
    ["mine/qwen3", "http://192.168.1.20:11434/v1", true],
    ["mine/qwen3", "http://172.20.0.3/v1", true],
    ["mine/gpt-oss-20b", "http://studio.local:1234/v1", true],
    ["llama.cpp/qwen3", undefined, true],
    ["mine/qwen3", "http://172.32.0.3/v1", false],
    ["mine/qwen3", "https://10.example.com/v1", false],
    ["ollama-cloud/qwen3", undefined, false],
    ["ollama/kimi-k2:cloud", "http://localhost:11434/v1", false],
    ["proxy/claude-sonnet-4-6", "http://127.0.0.1:8317/v1", false],
    ["github-copilot/kimi-k2", "https://api.githubcopilot.com", false],
  ])("%s at %s: %s", ([id, baseURL, local]) => {
    expect(listed(id, { baseURL }).local).toBe(local)
  })

  test("is priced in time, unless it lists a price", () => {
    expect(ratesAt(listed("ollama/qwen3"), 0)).toEqual({ input: 1, cacheRead: 0, cacheWrite: 1, output: 20 })
    expect(listed("ollama/qwen3", priced({})).local).toBe(false)
  })
})

test("sending afresh never costs less than input", () => {
  const rates = ratesAt(listed("gateway/gemini-3-flash", priced({ input: 0.825, cacheWrite: 0.042 })), 0)
  expect(rates.cacheWrite).toBe(rates.input)
})

test("the host compacts only where that is switched on and it knows the window", () => {
  expect(listed("any/model", { usable: 1000 }).hostCompacts).toBe(true)
  expect(listed("any/model", { usable: 1000, autoCompaction: false }).hostCompacts).toBe(false)
  expect(listed("any/model").hostCompacts).toBe(false)
})

test.for([
  ["~anthropic/claude-opus-latest", "", "bound", "breakpoints"],
  ["claude-3-5-haiku-latest", "", "optional", "breakpoints"],
  ["duo-chat-opus-5-5", "", "bound", "breakpoints"],
  ["duo-chat-sonnet-4-6", "", "optional", "breakpoints"],
  ["deployment-7", "Claude Fable 5.1", "bound", "breakpoints"],
  ["duo-chat-gpt-6-2", "", "bound", "prefix"],
  ["gpt-sol-latest", "", "bound", "prefix"],
  ["gpt-latest", "GPT Latest (GPT-6 Astra)", "optional", "prefix"],
  ["chatgpt-4o-latest", "", "optional", "prefix"],
  ["Qwen3.5-27B-Claude-4.6-Opus-Distilled", "", "required", "prefix"],
])("%s (%s) has %s reasoning and a %s cache", ([name, title, reasoning, cache]) => {
  expect(listed(`gateway/${name}`, { title })).toMatchObject({ reasoning, cache })
})

test("an open model in Anthropic's format caches any prefix, unless writes are charged", () => {
  expect(listed("any/kimi-k3", { anthropicWire: true }).cache).toBe("prefix")
  expect(listed("any/qwen3.7-plus", { anthropicWire: true, ...priced({ cacheWrite: 1.25 }) }).cache).toBe("breakpoints")
})

test.for([
  ["deepseek/deepseek-v4-flash", 3 * 60],
  ["openai/gpt-5.6-sol", 30],
  ["ollama/qwen3", 365 * 24 * 60],
])("the cache of %s outlasts %i minutes", ([id, minutes]) => {
  expect(cacheLifetime(listed(id))).toBeGreaterThan(minutes * 60_000)
})

describe("an implausible listing", () => {
  test.for([
    ["gemini-3-flash", { cacheWrite: 1.5 }, { cacheWrite: 0 }],
    ["grok-4", { cacheWrite: 5 }, { cacheWrite: 0 }],
    ["claude-opus-4-6", { cacheWrite: 0 }, { cacheWrite: 1.25 }],
    ["llama-3.1", { cacheRead: 1.4 }, { cacheRead: 1 }],
    ["gpt-5-pro", { cacheRead: 0.0003 }, { cacheRead: 0 }],
  ])("of %s's prices is mended", ([name, given, mended]) => {
    expect(listed(`gateway/${name}`, priced(given)).tiers[0]).toMatchObject(mended)
  })

  test("of a higher tier gets the cache prices of the first, in proportion", () => {
    const tiers = [...priced({ cacheRead: 0.25 }).tiers, ...priced({ above: 200_000, input: 2, cacheRead: 0 }).tiers]
    expect(listed("gateway/grok-4", { tiers }).tiers[1].cacheRead).toBe(0.5)
  })

  test("of more input than the window holds is held to the window", () => {
    const model = listed("gateway/gpt-5", { window: 128_000, usable: 252_000 })
    expect(model).toMatchObject({ usable: 108_800, hostCompacts: false })
  })
})

describe("the models setting", () => {
  const modelUnder = (models, model) => {
    const chat = conversation({ options: { models }, model })
    return chat.engine.withView(chat.id, ({ input }) => input.model)
  }

  test.for([
    ["*", true],
    ["OpenRouter/*", true],
    ["*claude*", true],
    ["claude-opus-?", true],
    ["anthropic/claude-{opus,haiku}-5", true],
    ["claude", false],
    ["ollama/*", false],
  ])("under %s applies to a gateway's Claude: %s", async ([glob, applies]) => {
    const model = await modelUnder({ [glob]: { reasoning: " Bound" } }, { id: "openrouter/anthropic/claude-opus-5" })
    expect(model.reasoning === "bound").toBe(applies)
  })

  test("lays later entries over earlier ones, and those over the listing", async () => {
    const models = {
      "*": { window: 50_000, prices: { input: 1 } },
      "test/*": { window: 100_000, prices: { output: 2 } },
    }
    expect(await modelUnder(models)).toMatchObject({
      window: 100_000,
      usable: 85_000,
      hostCompacts: false,
      tiers: [{ input: 1, output: 2, cacheRead: 0.3 }],
    })
  })

  test("switches pruning and the system note off for one model only", async () => {
    const chat = conversation({ options: { schedule: "eager", models: { "test/claude": { enabled: false } } } })
    expect(await chat.after(user("Read."), step(read("a.ts")), step(read("a.ts")), ...idle(2))).not.toContain("[pruned")
    expect(await chat.engine.note(chat.id)).toBeUndefined()
    chat.world.model = { ...chat.world.model, id: "test/other" }
    expect(await chat.after()).toContain("[pruned")
  })

  test("names a mistake, and pauses pruning only for one that may have been an off switch", () => {
    const configUnder = (entry) => conversation({ options: { models: { "*": entry } } }).engine.config
    expect(configUnder({ windw: 9000 })).toMatchObject({
      problems: [expect.stringContaining('did you mean "models.*.window"')],
      suspended: undefined,
    })
    expect(configUnder({ enabled: "no" }).suspended).toContain("should be true or false")
  })
})
