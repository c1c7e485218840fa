// What is never cut.
import { expect, test } from "vitest"
import { answer, call, code, failed, idle, read, shell, step, user } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"

const eager = (options = {}, host = {}) => conversation({ options: { schedule: "eager", ...options }, host })

test("skills, early constraints, reports, answers and memories survive 100 turns", async () => {
  const kept = [
    call("skill", { name: "style" }, code("skill")),
    call("task", { prompt: "Look" }, code("report")),
    call("question", {}, code("answer")),
    call("memory_search", { query: "rules" }, code("memory")),
    call("todowrite", { todos: [] }, code("todo")),
    call("notes_get", {}, code("globbed")),
    { ...failed(shell("make"), "The user rejected this: use the script."), carriesInstructions: true },
    read("AGENTS.md", "Use tabs."),
  ]
  const turns = Array.from({ length: 100 }, (_, at) => [
    user(`Turn ${at}`),
    step(shell(`run${at}`)),
    answer(`Did ${at}.`),
  ])
  const chat = eager({ protectedTools: ["notes_*"] })
  const sent = await chat.after(user("Never touch prod."), ...kept.map((made) => step(made)), ...turns.flat())
  for (const { result } of kept) expect(sent).toContain(result)
  for (const words of ["Never touch prod.", "Turn 0", "Did 0."]) expect(sent).toContain(words)
  expect(sent).not.toContain(code("run0"))
})

test("a protected file stays, whether a tool or the shell read it", async () => {
  const calls = [
    read("docs/spec.md", "The spec."),
    shell("cat docs/plan.md", code("plan")),
    read("a.ts", code("other")),
  ]
  const chat = eager({ protectedFilePatterns: ["docs/**"] })
  const sent = await chat.after(user("Go"), ...calls.map((made) => step(made)), ...idle(40))
  expect(calls.map(({ result }) => sent.includes(result))).toEqual([true, true, false])
})

test("a strategy's own list spares a tool from that strategy alone", async () => {
  const chat = eager({ strategies: { deduplication: { protectedTools: ["bash"] } } })
  await chat.after(user("Go"), step(shell("make")), step(shell("make")))
  expect(await chat.cuts()).toEqual([])
  expect(await chat.after(...idle(6))).not.toContain(code("make"))
})

test("a tool is protected under its name on either host, and when a script called it", async () => {
  const script = (tool) => call("execute", { code: tool }, code(tool), { inner: [{ tool, args: {} }] })
  const calls = [
    call("shell", { command: "make" }, code("make")),
    ...["notes.get", "memory.get", "web.get"].map(script),
  ]
  const sent = await eager({ protectedTools: ["bash", "notes_*"] }).after(
    user("Go"),
    ...calls.map((made) => step(made)),
    ...idle(20),
  )
  expect(calls.map(({ result }) => sent.includes(result))).toEqual([true, true, true, false])
})

test("a protection added later brings back what was cut", async () => {
  const options = { schedule: "eager", protectedTools: [] }
  const chat = conversation({ options })
  expect(await chat.after(user("Go"), step(call("notes", {}, code("notes"))), ...idle(20))).not.toContain(code("notes"))
  options.protectedTools.push("notes")
  chat.restart()
  expect(await chat.after()).toContain(code("notes"))
})

test("a call that the provider ran stays as it is", async () => {
  const made = call("web_search", {}, code("found"), { byProvider: true })
  expect(await eager().after(user("Go"), step(made), ...idle(9))).toContain(code("found"))
})

test("a request that cuts nothing new still takes back what an undo voided", async () => {
  const chat = eager()
  expect(await chat.after(user("Go"), step(shell("make")), user("Again"), step(shell("make")))).toContain("same as")
  const request = { sessionID: chat.id, messages: chat.history.slice(0, 2), agent: "build", model: chat.world.model.id }
  expect((await chat.engine.prune({ ...request, purpose: "aside" })).edits).toEqual([])
})

test("the first view of a result is never cut, even beside its twin", async () => {
  const sent = await eager({ tidy: false }).after(user("Go"), step(shell("make"), shell("make")))
  expect(sent.split(code("make"))).toHaveLength(3)
})

test("turnProtection spares recent calls from every strategy", async () => {
  const chat = eager({ turnProtection: { enabled: true, turns: 10 } })
  await chat.after(user("Go"), step(shell("make")), step(shell("make")), ...idle(8))
  expect(await chat.cuts()).toEqual([])
  await chat.after(...idle(1))
  expect(await chat.cuts()).not.toEqual([])
})

test.for([
  ["a protection is misspelt", { protectedTool: ["bash"] }],
  ["manual mode stops the strategies", { manualMode: { enabled: true, automaticStrategies: false } }],
  ["pruning is off for the agent", { agents: { build: { enabled: false } } }],
])("nothing is cut when %s", async ([, options]) => {
  expect(await eager(options).after(user("Go"), step(shell("make")), ...idle(10))).toContain(code("make"))
})

test("a session is looked up once, a failure is tried again, and nothing is cut until then", async () => {
  const lookups = { made: 0, failing: true }
  const session = async () => {
    lookups.made++
    if (lookups.failing) throw new Error("down")
    return {}
  }
  const chat = eager({}, { session })
  expect(await chat.after(user("Go"), step(shell("make")), ...idle(10))).toContain(code("make"))
  Object.assign(lookups, { made: 0, failing: false })
  expect(await chat.after(...idle(3))).not.toContain(code("make"))
  expect(lookups.made).toBe(1)
})

test("by default a sub-agent gets no cuts and no note, and is not counted", async () => {
  const chat = eager({}, { session: async () => ({ parentID: "ses_parent" }) })
  expect(await chat.after(user("Go"), step(shell("make")), ...idle(10))).toContain(code("make"))
  expect(await chat.engine.note(chat.id)).toBeUndefined()
  chat.engine.flush()
  expect(chat.engine.store.totalsBesides("another").sessions).toBe(0)
})

test("without recall only what can be read again is cut, and nothing mentions recall", async () => {
  const chat = eager({}, { offers: async () => ["compress"] })
  const sent = await chat.after(user("Go"), step(shell("make")), step(read("a.ts", code("file"))), ...idle(40))
  expect(sent).toContain(code("make"))
  expect(sent).not.toContain("export const valuefilex40")
  expect(`${sent} ${await chat.engine.note(chat.id)}`).not.toContain("recall")
})
