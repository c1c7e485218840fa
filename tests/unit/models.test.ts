// What is inferred of a model from the host's listing of it.
import { describe, expect, test } from "vitest"
import { ratesAt } from "../../lib/billing/prices.ts"
import { modelFrom } from "../../lib/providers/model.ts"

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
