// `spawn_agent`, with real child sessions.
import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { afterAll, describe, expect } from "vitest"
import { call, read, shell, task, write } from "../../harness/opencode/calls.ts"
import { HELD_SECONDS, heldClock } from "../../harness/opencode/clock.ts"
import { modelRef } from "../../harness/opencode/config.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { ECHO_SERVER_FILES, echoServer, untilOffered } from "../../harness/opencode/mcp.ts"
import type { Project, ProjectOptions } from "../../harness/opencode/project.ts"
import { CHECKOUT, type Rig } from "../../harness/opencode/rig.ts"
import type { Session } from "../../harness/opencode/session.ts"
import { test } from "../../harness/opencode/test.ts"
import { announced, until } from "../../harness/opencode/until.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { isExtension, newestResults, systemOf, textOf } from "../../harness/provider/traffic.ts"

const READ_ONLY = ["read", "grep", "glob"]
const other = { ...MODELS.claude, id: "claude-haiku-4-5" }

const spawn = (name: string, more: object = {}) =>
  call("spawn_agent", { operation: "spawn", name, prompt: `Task of ${name}`, ...more })
const list = call("spawn_agent", { operation: "list_children" })
const terminate = (id: string) => call("spawn_agent", { operation: "terminate", child_id: id })
const toolsOf = (session: Session) => session.lastRequest().tools.map(({ name }) => name)
const results = (session: Session) => newestResults(session.lastRequest())

async function resultsOf(session: Session, calls, options?) {
  await session.prompt("Go on", [{ calls }], options)
  return results(session)
}

const firstChild = (session: Session) =>
  until(async () => (await session.children()).find((child) => child.requests().length > 0))

const promptsOf = (project: Project, count = 1) =>
  until(async () => {
    const pending = await project.pendingPermissions()
    return pending.length === count ? pending : undefined
  })

/** One project for all the tests of a `describe`. */
function shared(options: ProjectOptions): (rig: Rig) => Promise<Project> {
  let project: Promise<Project> | undefined
  afterAll(async () => (await project)?.close())
  return (rig) => {
    project ??= rig.open({ plugin: CHECKOUT, ...options }).then(async (opened) => {
      await untilOffered(opened, Object.keys(options.config?.mcp ?? {}))
      return opened
    })
    return project
  }
}

describe("spawn_agent", () => {
  const project = shared({
    dcp: { schedule: "eager", subagents: { spawn: true, maxChildren: 5, reportChars: 300 } },
    files: { ...sourceFiles(1), ...ECHO_SERVER_FILES, "secret.txt": "The secret" },
    otherModels: [other],
    config: {
      mcp: { one: echoServer, two: echoServer },
      agent: {
        build: { permission: { spawn_agent: "allow" } },
        plan: { permission: { spawn_agent: "allow" } },
        unruled: { mode: "primary", permission: { "*": "allow" } },
        wary: { mode: "primary", permission: { spawn_agent: "ask" } },
        picky: { mode: "primary", permission: { task: "ask" } },
        careful: {
          mode: "primary",
          permission: {
            read: { "secret*": "deny" },
            bash: "ask",
            task: { "*": "deny", reviewer: "allow" },
            recall: "deny",
            spawn_agent: "allow",
          },
        },
        reviewer: { mode: "subagent", prompt: "You review.", model: modelRef(other), permission: { "*": "allow" } },
        unlisted: { mode: "subagent", hidden: true },
      },
    },
  })

  test("five children run at once, each report reaches its own call, and the parent's cuts stay", async ({ rig }) => {
    const session = await (await project(rig)).session()
    await session.prompt("Read twice", [
      { calls: [read(sourcePath(0))] },
      { calls: [read(sourcePath(0))] },
      { calls: [list] },
    ])
    const before = session.lastRequest()
    expect(textOf(before).split(plantedLine(0))).toHaveLength(2)

    const arrived = new Set()
    session.scriptChildren(async (request, step) => {
      arrived.add(request.sessionId)
      await until(() => arrived.size === 5)
      return step < 3
        ? { calls: [read(sourcePath(0))] }
        : { text: `Report on ${/Task of (\w)/.exec(textOf(request))?.[1]}` }
    })
    const names = [..."abcdefg"]
    const outputs = await resultsOf(
      session,
      names.map((name) => spawn(name)),
    )

    expect(outputs.filter((output) => output.includes("used all of its 5 slots"))).toHaveLength(2)
    expect(outputs.filter((output, at) => output.endsWith(`Report on ${names[at]}`))).toHaveLength(5)
    expect(isExtension(before, session.lastRequest())).toBe(true)
    const children = await session.children()
    expect(children).toHaveLength(5)
    for (const child of children) {
      const usage = child.requests().map((request) => request.usage)
      const input = usage.reduce((sum, each) => sum + each.input + each.cacheRead + each.cacheWrite, 0)
      const output = outputs.find((each) => each.includes(child.id))
      expect(output).toMatch(
        new RegExp(`agent: general\nstatus: completed\nduration_ms: \\d+\ninput_tokens: ${input}\n`),
      )
      expect(Number(/cost_usd: (\S+)/.exec(output ?? "")?.[1])).toBeCloseTo(
        child.requests().reduce((sum, { dollars }) => sum + dollars, 0),
        5,
      )
      expect(textOf(child.lastRequest()).split(plantedLine(0))).toHaveLength(4)
      expect(textOf(child.lastRequest())).not.toContain("Read twice")
      expect(systemOf(child.lastRequest())).toMatch(/Results, Observations and Recommendations/)
      for (const tool of ["spawn_agent", "recall", "compress", rig.toolName("task")])
        expect(toolsOf(child)).not.toContain(tool)
    }
  })

  test("a long report is cut, and the recall that it names returns the rest", async ({ rig }) => {
    const session = await (await project(rig)).session()
    const report = Array.from({ length: 60 }, (_, at) => `Finding number ${at}.`).join("\n")
    session.scriptChildren([{ text: report }])
    const [, cut] = await resultsOf(session, [list, spawn("long")])
    expect(cut).toContain(report.slice(0, 300))
    expect(cut).not.toContain("Finding number 59")

    const [, ref, lines] = /recall with ref "(\w+)" and lines "(.+?)"/.exec(cut) ?? []
    const [rest, found] = await resultsOf(session, [
      call("recall", { ref, lines }),
      call("recall", { query: "number 59" }),
    ])
    expect(rest).toContain(report.slice(300))
    expect(rest).not.toContain("Finding number 0.")
    expect(found).toContain("Finding number 59.")

    const [denied] = await resultsOf(session, [spawn("long", { agent: "reviewer" })], { agent: "careful" })
    expect(denied).toContain("Cut at 300")
    expect(denied).not.toContain("recall")
  })

  test("a child gets the tools, servers, system prompt and model that were named", async ({ rig }) => {
    const session = await (await project(rig)).session()
    session.scriptChildren([{ calls: [call("one_echo", { text: "Hello" })] }])
    await resultsOf(session, [
      spawn("narrow", { tools: ["read"], mcp_servers: ["one"], system_prompt: "Be terse.", model: other.id }),
    ])
    await resultsOf(session, [spawn("inherits", { agent: "explore" })], { model: other })
    const [narrow, inherits] = await session.children()
    expect(toolsOf(narrow).toSorted()).toEqual(["one_echo", "read"])
    expect(results(narrow)).toEqual(["Hello"])
    expect(systemOf(narrow.lastRequest())).toContain("Be terse.")
    expect([narrow, inherits].map((child) => child.lastRequest().model)).toEqual([other.id, other.id])
    expect(toolsOf(inherits)).not.toContain("one_echo")
  })

  test("bad arguments are refused with the valid choices, and start nothing", async ({ rig }) => {
    const session = await (await project(rig)).session()
    const stranger = await (await project(rig)).session()
    const refusals = await resultsOf(session, [
      spawn(" "),
      spawn("a", { agent: "unlisted" }),
      spawn("a", { tools: ["teleport"] }),
      spawn("a", { mcp_servers: ["three"] }),
      spawn("a", { model: "nobody/nothing" }),
      terminate(stranger.id),
    ])
    const expected = [
      /needs a name/,
      /from: explore, general, reviewer\./,
      /from: .*grep/,
      /from: one, two\./,
      /from: .*haiku/,
      /not a child/,
    ]
    expect(refusals).toEqual(expected.map((pattern) => expect.stringMatching(pattern)))
    expect(await session.children()).toEqual([])
  })

  test("a child of plan runs, and can change no file", async ({ rig }) => {
    const { directory, session: newSession } = await project(rig)
    const session = await newSession()
    session.scriptChildren([
      { calls: [write("made.txt", "x"), shell("touch made.txt"), read("secret.txt")] },
      { text: "Looked." },
    ])
    const [report] = await resultsOf(session, [spawn("looks")], { agent: "plan" })
    await resultsOf(session, [spawn("tries", { agent: "reviewer", tools: ["write", "read"] })], { agent: "plan" })
    expect(report).toMatch(/status: completed.*Looked\.$/s)
    expect(results(session)[0]).toContain("not_permitted: write")
    for (const child of await session.children()) expect(results(child)[2]).toContain("The secret")
    expect(existsSync(join(directory, "made.txt"))).toBe(false)
    expect((await session.children())[0].lastRequest().raw).not.toContain("worktree_create")
  })

  test("a custom parent's denies, asks and task rules hold in a child whose agent allows everything", async ({
    rig,
  }) => {
    const opened = await project(rig)
    const session = await opened.session()
    session.scriptChildren([{ calls: [read("secret.txt"), read(sourcePath(0))] }, { calls: [shell("echo ran")] }])
    const turn = resultsOf(session, [spawn("no", { agent: "general" }), spawn("yes", { agent: "reviewer" })], {
      agent: "careful",
    })
    const [prompt] = await promptsOf(opened)
    const [child] = await session.children()
    expect(prompt).toMatchObject({ sessionId: child.id, permission: rig.toolName("shell") })
    expect(textOf(child.lastRequest())).not.toContain("The secret")
    expect(textOf(child.lastRequest())).toContain(plantedLine(0))
    expect(systemOf(child.lastRequest())).toContain("You review.")
    expect(child.lastRequest().model).toBe(other.id)
    await opened.replyPermission(prompt.id, "reject")
    expect(await turn).toEqual([
      expect.stringContaining("Choose from: reviewer."),
      expect.stringContaining("status: cancelled"),
    ])
  })

  test("the user can stop a running child, and the list shows each status", async ({ rig }) => {
    const session = await (await project(rig)).session()
    session.scriptChildren((request) => {
      if (textOf(request).includes("broken")) return { error: { status: 400, message: "No such luck" } }
      return textOf(request).includes("slow") ? { text: "So far", hang: true } : undefined
    })
    const [, broken] = await resultsOf(session, [task("Quick", { agent: "explore" }), spawn("broken")])
    expect(broken).toMatch(/status: error \(.*No such luck/)

    const turn = session.prompt("Go on", [{ calls: [spawn("slow")] }])
    const slow = await until(
      async () => (await session.children())[2]?.requests().length && (await session.children())[2],
    )
    await announced(await project(rig), "So far")
    expect((await session.command("/dcp agents stop slow")).text).toMatch(/slow/)
    await turn
    expect(results(session)[0]).toMatch(/status: cancelled/)
    await until(() => slow.lastRequest().aborted)

    const explorer = (await session.children()).find((child) => textOf(child.lastRequest()).includes("Quick"))
    expect(toolsOf(explorer)).not.toContain("spawn_agent")
    expect((await explorer.command("/dcp stats")).text).toMatch(/sub-agent.*nothing was pruned/)
    const [listed, again] = await resultsOf(session, [list, terminate("slow")])
    for (const line of [
      /"Delegated work" \(explore\): completed/,
      /"broken".*: error/,
      /"slow".*: cancelled/,
      /Slots left: 2 of 5/,
    ])
      expect(listed).toMatch(line)
    expect(again).toContain("has already ended, as cancelled")
  })

  test("aborting the parent stops its children", async ({ rig }) => {
    const session = await (await project(rig)).session()
    session.scriptChildren([{ text: "Under way", hang: true }])
    const turn = session.prompt("Go", [{ calls: [spawn("slow")] }])
    const child = await firstChild(session)
    await announced(await project(rig), "Under way")
    await session.abort()
    await turn
    await until(async () => child.lastRequest().aborted && !(await child.info()).busy)
    await until(async () => (await resultsOf(session, [list]))[0].includes(": cancelled"))
  })

  test("the user is told what the prompt is about, and a read-only child needs none", async ({ rig }) => {
    const opened = await project(rig)
    const session = await opened.session()
    const turn = resultsOf(
      session,
      [
        spawn("reader", { tools: READ_ONLY }),
        spawn("writer", { prompt: "x".repeat(500), tools: ["read", rig.toolName("shell")] }),
      ],
      { agent: "unruled" },
    )
    const [prompt] = await promptsOf(opened)
    const { message } = await until(async () =>
      (await opened.toasts()).find((toast) => toast.message.includes("writer")),
    )
    await opened.replyPermission(prompt.id, "once")
    expect(message).toMatch(/Prompt: x{200}…\nModel: \S+sonnet\S+\nTools: \w+, \w+\nMCP servers: none$/)
    for (const output of await turn) expect(output).toContain("status: completed")
  })

  test("the user's own rules come first", async ({ rig }) => {
    const opened = await project(rig)
    const session = await opened.session()
    expect(await resultsOf(session, [spawn("free")])).toEqual([expect.stringContaining("completed")])
    for (const [agent, permission] of [
      ["wary", "spawn_agent"],
      ["picky", rig.toolName("task")],
    ]) {
      const turn = session.prompt("Go", [{ calls: [spawn("reader", { tools: READ_ONLY })] }], { agent })
      const [prompt] = await promptsOf(opened)
      expect(prompt.permission).toBe(permission)
      await opened.replyPermission(prompt.id, "reject")
      await turn
    }
    expect(await session.children()).toHaveLength(1)
  })
})

describe("timeouts", () => {
  async function onHeldClock(rig: Rig, timeout: "approvalSeconds" | "idleSeconds", permission: object) {
    const clock = heldClock(rig)
    const project = await rig.open({
      plugin: CHECKOUT,
      files: clock.files,
      dcp: { subagents: { spawn: true, [timeout]: HELD_SECONDS } },
      config: { plugin: [clock.plugin], agent: { build: { permission } } },
    })
    return { clock, project, session: await project.session() }
  }

  test("an unanswered spawn is cancelled, and another prompt is not harmed", async ({ ownRig }) => {
    const { clock, project, session } = await onHeldClock(await ownRig(), "approvalSeconds", { bash: "ask" })
    const turn = resultsOf(session, [spawn("ignored"), shell("echo survived")])
    const expiring = (await promptsOf(project, 2)).find(({ permission }) => permission === "spawn_agent")
    clock.expire()
    const [left] = await promptsOf(project, 1)
    await project.replyPermission(expiring.id, "once").catch(() => undefined)
    await project.replyPermission(left.id, "once")
    expect(await turn).toEqual([
      expect.stringContaining(`nobody approved it within ${HELD_SECONDS} seconds`),
      expect.stringContaining("survived"),
    ])
    expect(await session.children()).toEqual([])
  })

  test("a silent child is cancelled with what it had said, but not one whose tool is running", async ({ ownRig }) => {
    const { clock, project, session } = await onHeldClock(await ownRig(), "idleSeconds", { spawn_agent: "allow" })
    session.scriptChildren([
      { text: "First thought.", calls: [shell("touch busy; while [ -e busy ]; do sleep 0.1; done; echo woke")] },
      { text: "Second thought.", hang: true },
    ])
    const turn = resultsOf(session, [spawn("silent")])
    const child = await firstChild(session)
    const busy = join(project.directory, "busy")
    await until(async () => existsSync(busy) && (await child.calls())[0]?.status === "running")
    clock.expire()
    await until(clock.isSetAgain)
    rmSync(busy)

    await announced(project, "Second thought.")
    // An event that reaches the plugin late counts as activity, and sets the timer again.
    await until(() => {
      clock.expire()
      return child.lastRequest().aborted
    })
    const [output] = await turn
    expect(output).toMatch(/status: cancelled \(it showed no activity.*First thought\.\n\nSecond thought\.$/s)
    expect(results(child)[0]).toContain("woke")
  })
})

test("a background task can be terminated, and a crash leaves no child running and no slot free", async ({
  ownRig,
}) => {
  const rig = await ownRig({ env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "1" } })
  const project = await rig.open({
    plugin: CHECKOUT,
    dcp: { subagents: { spawn: true, validation: "auto", maxChildren: 2 } },
  })
  const session = await project.session()
  session.scriptChildren([{ text: "Under way", hang: true }])
  await resultsOf(session, [task("Work on", { background: true })])
  const background = await firstChild(session)
  await announced(project, "Under way")
  expect((await resultsOf(session, [list]))[0]).toContain(": running")
  await session.prompt("Stop it", [{ calls: [terminate(background.id)] }])
  expect((await session.calls()).at(-1)?.output).toContain(": cancelled")
  await until(async () => background.lastRequest().aborted && !(await session.info()).busy)

  const turn = session.prompt("Go", [{ calls: [spawn("doomed")] }]).catch(() => undefined)
  await until(async () => (await session.children())[1]?.requests().length)
  await rig.restart("SIGKILL")
  await turn
  const [listed, refused] = await resultsOf(session, [list, spawn("third")])
  expect(listed).toMatch(/: cancelled\n.*"doomed" \(general\): error\nSlots left: 0 of 2/)
  expect(refused).toContain("used all of its 2 slots")
})
