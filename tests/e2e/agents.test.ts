// Permissions and settings that differ by agent.
import { expect } from "vitest"
import { call, shell } from "../../harness/opencode/calls.ts"
import { sourceFiles } from "../../harness/opencode/content.ts"
import type { Project } from "../../harness/opencode/project.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import type { Session } from "../../harness/opencode/session.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { copiesOf, markersIn, readFile, readFiles } from "../../harness/opencode/work.ts"
import { newestResults, textOf } from "../../harness/provider/traffic.ts"

const OURS = ["compress", "recall", "spawn_agent"]
const primary = (permission = {}) => ({ mode: "primary", permission })
const each = (action: string) => Object.fromEntries(OURS.map((tool) => [tool, action]))

/** Plays a call of each of our tools, and says for each whether it was hidden, asked about or simply run. */
async function treatment(project: Project, agent: string) {
  const session = await project.session()
  await session.prompt("Hello", [], { agent })
  const offered = OURS.filter((tool) => session.lastRequest().tools.some(({ name }) => name === tool))
  const asked: string[] = []
  let ended = false
  const calls = offered.map((tool) => call(tool, { operation: "list_children", query: "x", refs: "1" }))
  const turn = session.prompt("Use them", [{ calls }], { agent }).finally(() => {
    ended = true
  })
  await until(async () => {
    for (const { id, permission } of await project.pendingPermissions()) {
      asked.push(permission)
      await project.replyPermission(id, "once")
    }
    return ended
  })
  await turn
  expect(newestResults(session.lastRequest())).toHaveLength(offered.length)
  return OURS.map((tool) => (asked.includes(tool) ? "ask" : offered.includes(tool) ? "allow" : "deny")).join(" ")
}

test("each tool honours allow, ask and deny, and an agent's rule overrides the global one", async ({ open }) => {
  const project = await open({
    plugin: CHECKOUT,
    dcp: { compress: { permission: "ask" }, subagents: { spawn: true } },
    config: {
      permission: { recall: "deny", spawn_agent: "ask" },
      agent: { open: primary(each("allow")), asking: primary(each("ask")), closed: primary(each("deny")) },
    },
  })
  expect(await treatment(project, "build")).toBe("ask deny ask")
  expect(await treatment(project, "open")).toBe("allow allow allow")
  expect(await treatment(project, "asking")).toBe("ask ask ask")
  expect(await treatment(project, "closed")).toBe("deny deny deny")
})

test("an agent's own settings apply, also after a switch in mid-session", async ({ open }) => {
  const project = await open({
    plugin: CHECKOUT,
    files: sourceFiles(4),
    dcp: {
      schedule: "eager",
      compress: { permission: "deny" },
      agents: { plan: { enabled: false }, keeper: { protectedTools: ["read"] } },
    },
    config: { agent: { keeper: primary() } },
  })
  const twice = (index: number) => [readFile(index), readFile(index), readFile(3)]
  const copies = (session: Session, index: number) => copiesOf(index, session.lastRequest())

  const session = await project.session()
  await session.prompt("Read", twice(0), { agent: "keeper" })
  expect(copies(session, 0)).toBe(2)
  await session.prompt("Read", twice(1), { agent: "build" })
  expect([copies(session, 0), copies(session, 1)]).toEqual([1, 1])
  expect(session.lastRequest().tools.map(({ name }) => name)).not.toContain("compress")
  await session.prompt("Read", twice(2), { agent: "plan" })
  expect([0, 1, 2].map((index) => copies(session, index))).toEqual([2, 2, 2])
  expect(session.lastRequest().raw).not.toContain("[pruned")
  await session.prompt("Go on", [], { agent: "build" })
  expect(copies(session, 2)).toBe(1)
})

test("an agent whose settings turn pruning off is not offered compress, and the next agent is", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT, dcp: { agents: { plan: { enabled: false } } } })).session()
  const offered = () => OURS.filter((tool) => session.lastRequest().tools.some(({ name }) => name === tool))
  await session.prompt("Hello", [], { agent: "plan" })
  expect(offered()).toEqual(["recall"])
  await session.prompt("Go on", [], { agent: "build" })
  expect(offered()).toEqual(["compress", "recall"])
})

test("an agent that may not recall loses only what it can read again, and never hears of recall", async ({ open }) => {
  const project = await open({
    plugin: CHECKOUT,
    files: sourceFiles(28),
    dcp: { schedule: "eager", subagents: { spawn: true } },
    config: { agent: { forgetful: primary({ recall: "deny" }) } },
  })
  const session = await project.session()
  await session.prompt("Look", [{ calls: [shell("seq 70001 71000")] }, ...readFiles(0, 28)])
  expect(textOf(session.lastRequest())).not.toContain("70500\n70501")
  expect(markersIn(session.lastRequest())).not.toEqual([])

  await session.prompt("Go on", [readFile(27)], { agent: "forgetful" })
  expect(textOf(session.lastRequest())).toContain("70500\n70501")
  expect(copiesOf(0, session.lastRequest())).toBe(0)
  expect(markersIn(session.lastRequest())).not.toEqual([])
  for (const { raw } of session.requests().slice(-2)) expect(raw).not.toMatch(/recall/i)
})
