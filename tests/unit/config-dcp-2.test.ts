// The configuration files of DCP 2.x.
import { expect, test } from "vitest"
import { conversation } from "../../harness/core/conversation.ts"

const configOf = (tools) => conversation({ options: { tools } }).engine.config

test("every key applies", () => {
  const { settings, problems } = configOf({
    settings: { nudgeFrequency: 10, contextLimit: 100_000, modelLimits: { "openai/gpt-5.2": "80%" } },
    distill: { permission: "allow", showDistillation: true },
    compress: { permission: "ask", showCompression: false },
    prune: { permission: "allow" },
  })
  expect(problems).toEqual([])
  expect(settings.compress).toMatchObject({
    nudgeFrequency: 10,
    maxContextLimit: 100_000,
    modelMaxLimits: { "openai/gpt-5.2": "80%" },
    permission: "ask",
    showCompression: true,
  })
})

test('a contextLimit of "model" is the whole window', () => {
  expect(configOf({ settings: { contextLimit: "model" } }).settings.compress.maxContextLimit).toBe("100%")
})

test.for([
  [{ compress: "deny" }, "allow"],
  [{ compress: "ask", prune: "allow" }, "ask"],
  [{ distill: "deny", prune: "deny" }, "deny"],
  [{ distill: "deny", prune: "deny", compress: "allow" }, "allow"],
])("the permissions %j make ours %s", ([permissions, ours]) => {
  const tools = Object.fromEntries(Object.entries(permissions).map(([tool, permission]) => [tool, { permission }]))
  expect(configOf(tools)).toMatchObject({ suspended: undefined, settings: { compress: { permission: ours } } })
})

test("the switches of 2.0 count as permissions", () => {
  const off = { enabled: false }
  expect(configOf({ distill: off, prune: off }).settings.compress.permission).toBe("deny")
  expect(configOf({ distill: off, prune: off, compress: { enabled: true } }).settings.compress.permission).toBe("allow")
})
