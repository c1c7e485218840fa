// Pruning in sub-agents, against paired runs and the host's own permission rules.
import { expect } from "vitest"
import { call, shell, task } from "../../harness/opencode/calls.ts"
import { logText, plantedLine, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { filesUnder } from "../../harness/opencode/traces.ts"
import { until } from "../../harness/opencode/until.ts"
import { readFile, recall } from "../../harness/opencode/work.ts"
import { newestResults, systemOf, totals } from "../../harness/provider/traffic.ts"
import { SUMMARY } from "../../harness/workloads/reacting-model.ts"

/** `E2E_SIZE=large` has three children that outgrow the window, and takes minutes. */
const SIZES = {
  small: { agents: ["general"], rounds: 12, compacts: false },
  large: { agents: ["general", "explore", "general"], rounds: 28, compacts: true },
}
const { agents, rounds, compacts } = SIZES[process.env.E2E_SIZE ?? "small"]

const checks = Array.from({ length: rounds }, (_, at) => [`check-${at}.sh`, `echo "${logText(at, 25_000)}"`])
const files = { ...sourceFiles(rounds, 3500), ...Object.fromEntries(checks) }
const work = checks.flatMap(([path], at) => [readFile(at), { calls: [shell(`sh ${path}`)] }])

/** Works through the list. A compaction on OpenCode 2 takes the newest result unseen, and the child then asks again. */
function childScript() {
  const positions = new Map()
  return (request) => {
    const last = positions.get(request.sessionId)
    const next = last === undefined ? 0 : last + newestResults(request).length
    positions.set(request.sessionId, next)
    return work[next] ?? { text: "My report." }
  }
}

const toolsOf = (session) => session.lastRequest().tools.map(({ name }) => name)

const dollarsAfter = (label, text) => Number(new RegExp(`All sub-agents.*?${label} \\$([\\d.]+)`, "s").exec(text)?.[1])

test("long children are untouched by default, and on request cheaper, with figures that match the bill", {
  timeout: 1_200_000,
}, async ({ open, annotate }) => {
  async function play(options) {
    const project = await open({ files, ...options })
    const parent = await project.session()
    parent.scriptChildren(childScript())
    project.provider.script({ kind: "compaction" }, () => SUMMARY)
    await parent.prompt("Delegate", [{ calls: agents.map((agent, at) => task(`Look into it, ${at}`, { agent })) }])
    const requests = project.provider.requests.filter(({ sessionId }) => sessionId !== parent.id)
    // Projects differ in their folder, and sessions and calls in their ids.
    const bodies = requests.map(({ raw }) => raw.replace(/project-\w+|ses_\w+|call_\w+/g, "…")).sort()
    return {
      bodies,
      dollars: totals(requests).dollars,
      compactions: requests.filter(({ kind }) => kind === "compaction").length,
      stats: options.plugin && (await parent.command("/dcp stats")).text,
    }
  }
  const bare = await play({})
  const off = await play({ plugin: CHECKOUT })
  const on = await play({ plugin: CHECKOUT, dcp: { subagents: { prune: true } } })
  for (const { dollars, compactions, stats } of [bare, off, on]) {
    await annotate(`$${dollars.toFixed(3)}, ${compactions} compactions; ${/All sub-agents.*?\n\n/s.exec(stats)}`)
  }

  expect(off.bodies.filter((body, at) => body !== bare.bodies[at]).length).toBe(0)
  expect(off.bodies).toHaveLength(bare.bodies.length)
  expect(bare.compactions > 0).toBe(compacts)
  expect(on.compactions).toBe(0)
  expect(on.dollars).toBeLessThan(bare.dollars)
  const saved = bare.dollars - on.dollars
  for (const [claimed, real] of [
    [dollarsAfter("Spent:", off.stats), off.dollars],
    [dollarsAfter("Spent:", on.stats), on.dollars],
    [dollarsAfter("Net saved:", on.stats), saved],
  ]) {
    expect.soft(Math.abs(claimed / real - 1), `$${claimed} against $${real}`).toBeLessThan(0.1)
  }
  // A forecast may commit at other steps than the real run, so it is held to the bill that it implies.
  const forecastBill = off.dollars - dollarsAfter("saved about", off.stats)
  expect(Math.abs(forecastBill / on.dollars - 1)).toBeLessThan(0.05)
})

test("children of explore recall, whether spawned, resumed or nested, and their files go with their parent", async ({
  open,
  rig,
}) => {
  const dcp = { subagents: { prune: ["explore"], spawn: true, validation: "auto" } }
  const project = await open({ plugin: CHECKOUT, files: sourceFiles(1), dcp })
  const parent = await project.session()
  parent.scriptChildren([readFile(0), recall({ ref: "2" })])
  const spawn = call("spawn_agent", { name: "reader", prompt: "Read", agent: "explore", tools: ["read"] })
  await parent.prompt("Delegate", [{ calls: [task("Read", { agent: "explore" })] }, { calls: [spawn] }])

  const children = await parent.children()
  expect(children).toHaveLength(2)
  for (const child of children) {
    expect(systemOf(child.lastRequest())).toContain("use recall")
    expect(toolsOf(child).filter((name) => /recall|compress|spawn/.test(name))).toEqual(["recall"])
    expect(newestResults(child.lastRequest())[0]).toContain(plantedLine(0))
  }
  expect((await parent.command("/dcp agents")).text.match(/Net saved/g)).toHaveLength(3)

  await children[0].prompt("Go on", [recall({ ref: "2" })], { agent: "explore" })
  expect(newestResults(children[0].lastRequest())[0]).toContain(plantedLine(0))
  const nested = await project.session({ parentId: children[0].id })
  await nested.prompt("Read", [readFile(0)], { agent: "explore" })
  expect((await parent.command("/dcp stats")).text).toContain("All sub-agents (3)")

  const stored = () =>
    filesUnder(`${rig.dataDirectory}/secateur`).filter((path) =>
      [...children, nested].some(({ id }) => path.includes(id)),
    )
  expect(stored()).toHaveLength(6)
  await parent.delete()
  await until(() => stored().length === 0)
})

test.for([{ permission: { recall: "deny" } }, { agent: { explore: { permission: { recall: "deny" } } } }])(
  "under %j a pruned child of explore never hears of recall",
  async (config, { open }) => {
    const parent = await (await open({ plugin: CHECKOUT, dcp: { subagents: { prune: true } }, config })).session()
    await parent.prompt("Delegate", [{ calls: [task("Look", { agent: "explore" })] }])
    const [child] = await parent.children()
    expect(systemOf(child.lastRequest())).toContain("[pruned")
    expect(child.lastRequest().raw).not.toMatch(/recall/i)
  },
)
