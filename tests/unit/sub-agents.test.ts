// Pruning in sub-agents, and what their parent is told of them.
import { expect, onTestFinished, test } from "vitest"
import { code, read, shell } from "../../harness/core/builders.ts"
import { startHost } from "../../harness/hooks/host.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { commands, stopClock } from "../../harness/hooks/setup.ts"
import { textOfWire, tokensOf, wireOf } from "../../harness/hooks/wire.ts"
import { allowInExplore } from "../../lib/host/v1/tools.ts"

const reads = (count, tokens = 4000) =>
  Array.from({ length: count }, (_, at) => [read(`src/file${at}.ts`, code(`file${at}`, tokens))])

async function sizesOver(session, replies) {
  const sizes = []
  for (const parts of replies) {
    const request = await session.request()
    session.reply(request, { parts })
    sizes.push(tokensOf(request.wire))
  }
  return sizes
}

const dollarsAfter = (label, text) => Number(new RegExp(`${label} \\$([\\d.]+)`).exec(text)?.[1])

async function family(options) {
  stopClock()
  const host = await startHost(options)
  onTestFinished(host.close)
  const open = (id, parentID?, agent = "general") => {
    const session = Object.assign(openSession(host, id, { parentID }), { agent })
    session.say("Please get on with it.")
    return session
  }
  return { host, open, parent: open("parent", undefined, "build") }
}

test.for([
  [{}, false],
  [{ subagents: { prune: true } }, true],
  [{ experimental: { allowSubAgents: true } }, true],
  [{ experimental: { allowSubAgents: true }, subagents: { prune: false } }, false],
  [{ subagents: { prune: [" General "] } }, true],
  [{ subagents: { prune: ["explore"] } }, false],
  [{ subagents: { prune: true }, agents: { general: { enabled: false } } }, false],
])("under %j, whether a child is pruned is %s", async ([settings, pruned]) => {
  const { host, open } = await family({ schedule: "eager", ...settings })
  const { given, wire, system, withheld } = await open("child", "parent").play(...commands(20))
  expect(textOfWire(wire) !== textOfWire(wireOf(given))).toBe(pruned)
  expect(system.includes("[pruned")).toBe(pruned)
  expect(withheld).toEqual(pruned ? [] : ["recall", "compress"])
  expect(host.stored("state", "child") !== undefined).toBe(pruned)
})

test("a child recalls from its own history, cannot spawn, and keeps content longer than its parent", async () => {
  const { open, parent } = await family({ schedule: "eager", subagents: { prune: true, spawn: true } })
  const [child, nested] = [open("child", "parent"), open("nested", "child")]
  const [inParent, inChild] = await Promise.all([parent.play(...commands(20)), child.play(...commands(20, "own"))])
  await nested.play(...commands(20, "deep"))
  expect(inChild.withheld).toEqual(["spawn_agent"])
  expect(tokensOf(inChild.wire)).toBeGreaterThan(1.3 * tokensOf(inParent.wire))
  expect((await child.use("recall", { ref: "2" })).output).toContain("make own0")
  expect((await nested.use("recall", { ref: "2" })).output).toContain("make deep0")
})

test("a child that is resumed outside the setting keeps its cuts, and gets no new ones", async () => {
  const { host, open } = await family({ schedule: "eager", subagents: { prune: ["general"] } })
  const child = open("child", "parent")
  await child.play(...commands(20))
  const { cuts } = host.stored("state", "child")
  await host.restart()
  child.agent = "build"
  child.say("Go on.")
  expect(textOfWire((await child.play(...commands(20, "later"))).wire)).toContain("[pruned")
  expect(host.stored("state", "child").cuts).toEqual(cuts)
  expect(await child.command("doctor")).toContain("subagents.prune does not cover it")
})

test("a child that reads 80 files under a limit of 100k stays near that limit", async () => {
  const { open } = await family({ subagents: { prune: true }, compress: { maxContextLimit: 100_000 } })
  const child = open("child", "parent")
  const sizes = await sizesOver(child, reads(80))
  expect(tokensOf(wireOf(child.record.messages))).toBeGreaterThan(250_000)
  expect(Math.max(...sizes)).toBeLessThan(110_000)
})

test("the parent is told what children spent and saved, or would have saved, nested ones too", async () => {
  async function statsUnder(prune) {
    const { open, parent } = await family({ subagents: { prune } })
    await parent.play(["Delegating."])
    for (const child of [open("child", "parent"), open("nested", "child")]) {
      await child.play(...reads(70, 2000), ["My report."])
      await child.idle()
    }
    const stats = /All sub-agents \(2\).*?\n\n/s.exec(await parent.command("stats"))?.[0]
    return { stats, parent }
  }
  const [off, on] = [await statsUnder(false), await statsUnder(true)]
  const real = dollarsAfter("Spent:", off.stats) - dollarsAfter("Spent:", on.stats)
  expect(real).toBeGreaterThan(0.1)
  expect(off.stats).toMatch(/Not pruned.*set subagents\.prune/s)
  expect(on.stats).not.toContain("subagents.prune")
  expect(Math.abs(dollarsAfter("Net saved:", on.stats) / real - 1)).toBeLessThan(0.1)
  expect(Math.abs(dollarsAfter("saved about", off.stats) / real - 1)).toBeLessThan(0.1)
})

test("a child that fills the window frees most of it at once", async () => {
  const { open, parent } = await family({ subagents: { prune: true } })
  async function leftByFirstCut(session) {
    session.model = "claude-5-1"
    session.say("Read on.")
    const sizes = await sizesOver(
      session,
      reads(14, 2000).flatMap((parts, at) => [parts, [shell(`make ${at}`, code(at, 2500))]]),
    )
    return sizes.find((size, at) => size < sizes[at - 1])
  }
  expect(await leftByFirstCut(open("child", "parent"))).toBeLessThan(0.7 * (await leftByFirstCut(parent)))
})

test("the sidebar shows what children spent beside the parent's own saving, and names the setting", async () => {
  const { host, open, parent } = await family({})
  await parent.play(["Delegating."])
  await open("child", "parent").play(...reads(70, 2000), ["My report."])
  // This leaves the estimate ready, so that the sidebar's short wait for it does not matter.
  await parent.command("stats")
  expect((await host.sidebar(parent)).slice(2).join("\n")).toMatch(
    /net saved\n1 sub-agent: \$\S+, not pruned\nsubagents\.prune would save \$\S+ \(\d+%\)$/,
  )
  expect(await parent.command("forecast")).toMatch(/Sub-agents.* in 1 session.*subagents\.prune/)
})

test("doctor names what is wrong in a list of agents", async () => {
  const { parent } = await family({ subagents: { prune: ["Build", "exlpore", 3] } })
  const problems = (await parent.command("doctor")).match(/^! .*/gm)
  expect(problems).toEqual([expect.stringContaining("should be an agent's name"), expect.stringContaining('"exlpore"')])
})

test("short children bring no advice", async () => {
  const { open, parent } = await family({})
  await open("child", "parent").play(...reads(8), ["My report."])
  const stats = await parent.command("stats")
  expect(stats).toMatch(/All sub-agents \(1\)\nSpent: \$\S+\nNot pruned/)
  expect(stats).not.toContain("subagents.prune")
})

test.for([
  [{}, { recall: "allow" }],
  [{ permission: { bash: "ask" } }, { recall: "allow" }],
  [{ permission: { recall: "deny" } }, undefined],
  [{ permission: "ask" }, undefined],
  [{ agent: { explore: { permission: { recall: "deny" } } } }, { recall: "deny" }],
  [{ agent: { explore: { permission: { "*": "deny" } } } }, { recall: "allow", "*": "deny" }],
])("on OpenCode 1, explore's rules under %j become %j", ([config, rules]) => {
  allowInExplore(config, "recall")
  // The order matters, since the last rule that matches wins.
  expect(JSON.stringify(config.agent?.explore.permission)).toBe(JSON.stringify(rules))
})
