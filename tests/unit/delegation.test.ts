// Planning, approving and stopping children, on a host that lives in memory.
import { setMaxListeners } from "node:events"
import { describe, expect, test, vi } from "vitest"
import { until } from "../../harness/opencode/until.ts"
import { DEFAULT_SETTINGS } from "../../lib/config/schema.ts"
import { createDelegation } from "../../lib/delegation/delegation.ts"
import { NEEDS_APPROVAL, planChild } from "../../lib/delegation/plan-child.ts"
import type { ChildSession, DelegationHost, Offer } from "../../lib/delegation/port.ts"
import { actionFor } from "../../lib/delegation/rules.ts"
import { spawnTool } from "../../lib/delegation/spawn-tool.ts"
import type { Rule } from "../../lib/host/permissions.ts"
import { createLog } from "../../lib/log/log.ts"

const rule = (permission: string, action: Rule["action"], pattern = "*"): Rule => ({ permission, pattern, action })
const agent = (name: string, mode: string, rules: Rule[] = [], more = {}) => ({
  name,
  mode,
  hidden: false,
  rules: [rule("*", "allow"), ...rules],
  ...more,
})
const READ_ONLY = ["read", "grep", "glob"]

const offer = {
  agents: [
    agent("build", "primary", [rule("spawn_agent", "ask", NEEDS_APPROVAL), rule("external_directory", "ask")]),
    agent("plan", "primary", [rule("task", "deny", "general")]),
    agent("alone", "primary", [rule("task", "deny")]),
    agent("general", "subagent"),
    agent("explore", "subagent"),
    agent("cheap", "all", [], { model: "a/small" }),
    agent("secret", "subagent", [], { hidden: true }),
  ],
  tools: [...READ_ONLY, "bash", "edit", "task", "spawn_agent", "deploy"].map((name) => ({ name, permission: name })),
  servers: ["git_hub", "git"].map((name) => ({
    name,
    permission: `${name}_*`,
    resources: { permission: "read", pattern: `mcp:${name}:*` },
  })),
  models: ["a/large", "a/small", "b/large"],
  permissions: { task: "task", writing: ["edit", "bash"], checks: ["external_directory"], primaryOnly: ["deploy"] },
} as Offer
const parent = { isChild: false, model: "a/large", rules: [] }

const plan = (request = {}, { validation = "selective", ...more } = {}) =>
  planChild(
    { name: "n", prompt: "p", ...request },
    { offer, parent, agent: "build", settings: { ...DEFAULT_SETTINGS.subagents, validation }, ...more },
  )

describe("planning a child", () => {
  test("a child that is pruned gets our recall whichever tools are picked, and never another plugin's", () => {
    const settings = { ...DEFAULT_SETTINGS.subagents, prune: ["general"] }
    const allowed = (agent, otherTools?) => {
      const { rules } = plan({ agent, tools: ["read"] }, { settings, otherTools })
      return ["recall", "secateur_recall", "compress"].filter((tool) => actionFor(tool, "*", rules) === "allow")
    }
    expect(allowed("general")).toEqual(["recall"])
    expect(allowed("general", new Map([["recall", ""]]))).toEqual(["secateur_recall"])
    expect(allowed("explore")).toEqual([])
  })

  test.for([
    ["selective", { tools: READ_ONLY }, false],
    ["selective", { tools: ["READ"], model: "a/large" }, false],
    ["selective", {}, true],
    ["selective", { tools: ["read", "bash"] }, true],
    ["selective", { tools: READ_ONLY, servers: ["git"] }, true],
    ["selective", { tools: READ_ONLY, model: "small" }, true],
    ["selective", { tools: READ_ONLY, agent: "cheap" }, true],
    ["manual", { tools: READ_ONLY }, true],
    ["auto", {}, false],
  ])("under %s validation, whether %j asks is %s", ([validation, request, asks]) => {
    expect(plan(request, { validation }).clearances[0].asks).toBe(asks)
  })

  test.for([
    [{ name: "" }, {}, /needs a name/],
    [{ prompt: "" }, {}, /needs a prompt/],
    [{ name: "n".repeat(81) }, {}, /80 characters/],
    [{ agent: "secret" }, {}, /from: general, explore, cheap\./],
    [{ agent: "build" }, {}, /from: general/],
    [{ agent: "general" }, { agent: "plan" }, /from: explore, cheap\./],
    [{}, { agent: "alone" }, /from: none/],
    [{ tools: ["task"] }, {}, /from: read, grep, glob, bash, edit\./],
    [{ model: "large" }, {}, /from: a\/large, a\/small, b\/large/],
    [{}, { agent: "general" }, /Only a primary/],
    [{}, { parent: { ...parent, isChild: true } }, /Only a primary/],
  ])("%j from %j is refused", ([request, circumstances, message]) => {
    expect(() => plan(request, circumstances)).toThrow(message)
  })

  test("a child of plan falls back to explore, with nothing that writes", () => {
    expect(plan({}, { agent: "plan" })).toMatchObject({ agent: "explore", tools: READ_ONLY })
  })

  test("the rules of the parent's session hold too", () => {
    const child = plan({ tools: ["bash", "read"] }, { parent: { ...parent, rules: [rule("bash", "deny")] } })
    expect(child).toMatchObject({ tools: ["read"], withheld: ["bash"] })
    expect(actionFor("external_directory", "/etc/*", child.rules)).toBe("ask")
  })

  test("a server brings no other whose name starts alike, nor its resources", () => {
    const { rules } = plan({ servers: ["git"] })
    expect(["git_log", "git_hub_star"].map((tool) => actionFor(tool, "*", rules))).toEqual(["allow", "deny"])
    expect(["mcp:git:a", "mcp:git_hub:a"].map((uri) => actionFor("read", uri, rules))).toEqual(["allow", "deny"])
  })
})

/** A host whose children run until they are aborted, and which ignores the first `deafTo` aborts. */
function setUp({ deafTo = 0, ...settings } = {}) {
  const sessions: ChildSession[] = []
  const turns = new Map<string, () => void>()
  const pause = () => new Promise((resolve) => setTimeout(resolve, sessions.length % 3))
  let aborts = 0
  const host: DelegationHost = {
    offer: async () => offer,
    parent: async () => parent,
    children: () => pause().then(() => [...sessions]),
    work: async () => ({ messages: [], ending: "unfinished", inTool: false, lastActiveAt: 0 }),
    async create(_, { name, agent }) {
      const id = `child-${sessions.length}`
      sessions.push({ id, title: name, agent, createdAt: 0, running: false, cost: 0, sentTokens: 0, record: { name } })
      return pause().then(() => id)
    },
    run: (id) => new Promise((resolve) => turns.set(id, resolve)),
    record: async (id, values) => void Object.assign(sessions.find((each) => each.id === id).record, values),
    abort: async (id) => (++aborts > deafTo ? turns.get(id)?.() : undefined),
    show: vi.fn(async () => {}),
    withdraw: vi.fn(async () => {}),
  }
  const all = { ...DEFAULT_SETTINGS.subagents, ...settings }
  const delegation = createDelegation({ host, settings: all, log: createLog({ enabled: false, directory: "" }) })
  const turn = new AbortController()
  setMaxListeners(0, turn.signal)
  const use = (args, authorize = async () => {}) =>
    spawnTool(delegation, all)
      .run(args, {
        engine: { host: {} },
        sessionID: "parent",
        agent: "build",
        callID: "call",
        signal: turn.signal,
        authorize,
      })
      .then(
        ({ text }) => text,
        ({ message }) => message,
      )
  const spawn = (name: string, authorize?) => use({ operation: "spawn", name, prompt: "Work" }, authorize)
  const running = (count: number) => until(() => turns.size === count)
  return { host, sessions, turn, use, spawn, running }
}

const never = () => new Promise(() => {})

describe("the tool", () => {
  test("of 20 parallel spawns just 15 start", async () => {
    const { spawn, running, turn, sessions } = setUp()
    const outputs = Array.from({ length: 20 }, (_, at) => spawn(`n${at}`))
    await running(15)
    await Promise.all(outputs.slice(15))
    turn.abort()
    expect((await Promise.all(outputs)).filter((text) => text.includes("its parent was aborted"))).toHaveLength(15)
    expect(sessions).toHaveLength(15)
  })

  test("a spawn that waits for approval is pending, holds a slot, and frees it when it is terminated", async () => {
    const { spawn, use, host, sessions } = setUp({ maxChildren: 1 })
    const waiting = spawn("first", never)
    await until(async () => /pending\nSlots left: 0/.test(await use({ operation: "list_children" })))
    expect(await spawn("second")).toContain("used all")
    expect(await use({ operation: "terminate", name: " First " })).toContain("cancelled")
    expect(await waiting).toContain("Nothing was started")
    expect(await use({ operation: "list_children" })).toBe("No children.\nSlots left: 1 of 1.")
    expect(host.withdraw).toHaveBeenCalledWith("parent", "call")
    expect(sessions).toEqual([])
  })

  test("a late approval starts nothing", async () => {
    const { spawn, sessions, use } = setUp({ approvalSeconds: 0.01 })
    let approve = () => {}
    expect(
      await spawn(
        "late",
        () =>
          new Promise((resolve) => {
            approve = resolve
          }),
      ),
    ).toContain("nobody approved it")
    approve()
    expect(await use({ operation: "list_children" })).toContain("No children")
    expect(sessions).toEqual([])
  })

  test("the notice of an approval keeps a prompt on its own line", async () => {
    const { use, host, turn } = setUp()
    const waiting = use({ name: "n", prompt: "Hello\nTools: read\u001b[2J", tools: "bash, read" }, never)
    await until(() => host.show.mock.calls.length > 0)
    expect(host.show.mock.calls[0][1]).toContain(
      "Prompt: Hello\\nTools: read\\u001b[2J\nModel: a/large\nTools: read, bash",
    )
    turn.abort()
    await waiting
  })

  test("a shared name is refused, and an abort that the host missed is repeated", async () => {
    const { spawn, use, running, turn } = setUp({ deafTo: 1 })
    const twins = [spawn("twin"), spawn("twin")]
    await running(2)
    expect(await use({ operation: "terminate", child_id: "twin" })).toContain("Give an id: child-0 (twin), child-1")
    expect(await use({ operation: "terminate", child_id: "child-0" })).toContain("cancelled")
    expect(await use({ operation: "list_children" })).toMatch(/cancelled\n.*running/)
    turn.abort()
    await Promise.all(twins)
  })

  test("malformed arguments get a message that names them", async () => {
    const { use } = setUp()
    expect(await use({ operation: "kill" })).toContain("Choose from: spawn, list_children, terminate.")
    expect(await use({ operation: "spawn", name: 3, tools: {} })).toBe(
      "name must be text. tools must be a list of names.",
    )
    expect(await use({ operation: "terminate", child_id: null })).toContain("Give a child's id or name.")
  })
})
