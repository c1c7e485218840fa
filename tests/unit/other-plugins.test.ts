// Telling what other plugins are and do.

import { expect, test } from "vitest"
import { call, code, idle, read, shell, step, user } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { commands, started } from "../../harness/hooks/setup.ts"
import { describeCall } from "../../lib/host/actions.ts"
import { knownPruner, noOtherPlugins, otherNames } from "../../lib/host/other-plugins.ts"
import { createPrunerWatch } from "../../lib/host/pruner-watch.ts"
import { createStoredFilter } from "../../lib/host/v1/unsaved.ts"

function fateOf([tool, description = "", rest = {}]) {
  const call = { id: "1", tool, args: {}, result: "Some text.", media: [], status: "done", ...rest }
  const { kind, lasting } = describeCall(call, new Map([[tool, description]]))
  return lasting ?? kind
}

test.for([
  ["background_output", "Get output from background task. Use a shell command to wait."],
  ["delegation_read"],
  ["call_omo_agent"],
  ["getAgentResult"],
  ["agent_get_result"],
  ["read_agent"],
  ["dispatch_agent"],
  ["delegate_to_agent"],
  ["task_status", "Check a background task and return its result."],
  ["collect", "Returns the final report of a background agent."],
  ["oracle", "", { args: { agent: "oracle", prompt: "Why?" } }],
  ["fetch_job", "", { result: "Task Result\n\nTask ID: bg_1" }],
])("%s gives an agent's report", (tool) => expect(fateOf(tool)).toBe("keep"))

test.for([
  ["supermemory"],
  ["mem_search"],
  ["mem0_get"],
  ["recall", "Search."],
  ["memory", "Store and retrieve preferences and the user's profile."],
  ["memory_search", "Search notes from past debugging sessions."],
  ["memory_list", "List the blocks with their size and usage."],
  ["ltm", "Search your long-term memory."],
  ["kb_get", "Facts saved in earlier sessions."],
  ["kg_open_nodes", "", { result: '{"entities":[{"name":"db","observations":["Postgres"]}]}' }],
  ["execute", "", { inner: [{ tool: "mem0.search", args: {} }] }],
])("%s gives a memory", (tool) => expect(fateOf(tool)).toBe("memory"))

test.for([
  ["background_output", "Read the output of a background shell command."],
  ["agent-browser_snapshot", "Take a snapshot of the page."],
  ["take_memory_snapshot", "Capture a heap snapshot."],
  ["memory_usage"],
  ["profile_memory"],
  ["inspect", "Show the memory usage of each pod."],
  ["job_status", "Get the output of a background task's process."],
  ["team_members"],
  ["jira_get_task", "Get a task by its key."],
  ["query", "Query the in-memory database."],
  ["scrape", "Fetch a page. Remember to give a full URL."],
  ["compress", "Make a zip archive.", { args: { path: "dist" } }],
])("%s is an ordinary tool", (tool) => expect(fateOf(tool)).toBe("other"))

const prunerAmong = (specs, tools = {}) =>
  knownPruner({ ...noOtherPlugins(), names: otherNames(specs), tools: new Map(Object.entries<string>(tools)) })

test.for([
  "@tarquinen/opencode-dcp@latest",
  "opencode-acp",
  "@cortexkit/opencode-magic-context@0.38.0",
  "file:///plugins/opencode-dynamic-context-pruning/dist/index.js",
  "git+https://example.invalid/me/context-pruner.git#fix/cache",
])("%s is a pruner by its name", (spec) => expect(prunerAmong(["opencode-secateur", spec])).toContain("is loaded too"))

test("a pruner is known by its tool, and other plugins are not taken for one", () => {
  const innocent = ["opencode-vibeguard", "worktree-prune", "file:///context-pruner/.opencode/plugins/notify.ts"]
  const tools = { compress: "Compress files.", extract: "Extract a page's text into the conversation." }
  expect(prunerAmong(innocent, tools)).toBeUndefined()
  expect(prunerAmong(["shears"], { ctx_reduce: "Drop old tool outputs." })).toMatch(/plugin shears .* ctx_reduce/)
})

test.for([
  ["compress", "Collapse a range in the conversation into a detailed summary."],
  ["compress", "Replace earlier messages with a summary."],
  ["prune", "Prune the conversation."],
  ["discard", "Discards tool outputs from context."],
])("%s prunes: %s", ([name, description]) => expect(prunerAmong(["shears"], { [name]: description })).toBeDefined())

test.for([
  ["memory_extract", "Distill the conversation into summaries for later sessions."],
  ["extract_facts", "Extract and summarize key facts from the conversation."],
  ["distill", "Distill this conversation into a reusable skill."],
  ["session_prune", "Remove old conversations from the database."],
  ["compress_image", "Compress an image attached to the conversation."],
  ["inbox_prune", "Remove old messages from the team's inbox."],
])("%s does not prune: %s", ([name, description]) => {
  expect(prunerAmong(["neighbour"], { [name]: description })).toBeUndefined()
})

/** Each request lists its results as they reach us; `later` is what the plugins after us make of a size. */
function alarms(requests, later = (size, _age) => size) {
  let reason: string | undefined
  const engine = { stoodDown: () => reason, standDown: (why) => (reason = why) }
  const watch = createPrunerWatch(engine as never, { ...noOtherPlugins(), names: ["neighbour"] })
  for (const { keys, epoch, ours = "", session = "s", sizeAt = (_age) => 5000 } of requests) {
    const received = new Map<string, number>([...keys].map((key, at) => [key, sizeAt(keys.length - 1 - at)]))
    const passedOn = new Map([...received].map(([key, size]) => [key, ours.includes(key) ? 50 : size]))
    const measure = () => new Map([...passedOn].map(([key, size], at) => [key, later(size, keys.length - 1 - at)]))
    watch.passed(session, { epoch, received, passedOn, measure })
    watch.sending(session)
  }
  return reason !== undefined
}

test("results that go missing or shrink with age show a pruner", () => {
  expect(alarms([{ keys: "abcd" }, { keys: "de" }])).toBe(true)
  expect(alarms([{ keys: "abcd" }, { keys: "abcdefg" }], (size, age) => (age < 4 ? size : 20))).toBe(true)
})

test("a session that is in use stays watched while many others come and go", () => {
  const crowd = (from) => Array.from({ length: 40 }, (_, at) => ({ keys: "x", session: `child${from + at}` }))
  expect(alarms([{ keys: "abcd" }, ...crowd(0), { keys: "abcd" }, ...crowd(40), { keys: "de" }])).toBe(true)
})

test("a reminder that moves on to each newest result shows no pruner", () => {
  const requests = ["a", "ab", "ab", "abc", "abc", "abcd", "abcd", "abcde"].map((keys) => ({ keys }))
  const sizeAt = (age) => (age === 0 ? 2000 : 10)
  expect(alarms(requests.map((request) => ({ ...request, sizeAt })))).toBe(false)
  const short = requests.map((request) => ({ ...request, sizeAt: () => 60 }))
  expect(alarms(short, (_, age) => sizeAt(age))).toBe(false)
})

test("our own cuts, an undo, a compaction and a truncator do not", () => {
  expect(alarms([{ keys: "abcd" }, { keys: "abcde", ours: "abcd" }, { keys: "abcdef" }])).toBe(false)
  expect(alarms([{ keys: "abcd" }, { keys: "a" }, { keys: "ae" }, { keys: "aef" }])).toBe(false)
  expect(alarms([{ keys: "abcdef", ours: "a" }, { keys: "abcde" }, { keys: "a" }])).toBe(false)
  expect(alarms([{ keys: "abcd" }, { keys: "de", epoch: "summary" }])).toBe(false)
  expect(alarms([{ keys: "abcd" }, { keys: "abcde", ours: "abc" }], (size) => Math.min(size, 1100))).toBe(false)
})

const prompt = (id, part) => ({ info: { id, role: "user" }, parts: [{ id: part, messageID: id, type: "text" }] })
const answerTo = (parentID) => ({ info: { id: "step", role: "assistant", parentID }, parts: [{ type: "step-start" }] })

function filterOver(...stored) {
  const asked = []
  async function message({ path }) {
    asked.push(path.messageID)
    return { data: stored.find(({ info }) => info.id === path.messageID), response: { status: 404 } }
  }
  const { prompted, storedAmong } = createStoredFilter({ session: { message } } as never)
  return { asked, prompted, among: (...request) => storedAmong("s", request) }
}

test("a message counts only where the host has stored it, and only once", async () => {
  const [typed, report] = [prompt("typed", "p1"), prompt("report", "p2")]
  const { among } = filterOver(typed, report)
  const added = [prompt(undefined, "p3"), prompt("typed", "p4"), prompt("invented", "p5")]
  expect(await among(...added, typed, answerTo("typed"), report, { ...typed })).toEqual([3, 4, 5])
})

test("a prompt whose parts a plugin has replaced is still the user's", async () => {
  const reworded = { ...prompt("typed", "p1"), parts: [{ type: "text", text: "Reworded." }] }
  expect(await filterOver(prompt("typed", "p1")).among(reworded)).toEqual([0])
})

test("prompts are not looked up, and a message in doubt only once, however many others come and go", async () => {
  const { asked, prompted, among } = filterOver(prompt("report", "p2"))
  prompted("new", [{ id: "p3" }])
  const stored = [prompt("old", "p1"), answerTo("old"), prompt("report", "p2"), prompt("new", "p3")]
  for (let at = 0; at < 5000; at++) await among(...stored, prompt(`added${at}`, "p4"))
  expect(asked.filter((id) => !id.startsWith("added"))).toEqual(["report"])
})

const RULE = "Indent with tabs.\n\nExport no defaults."
const WRAPPED = [
  `<system-reminder>\nInstructions from: /project/lib/AGENTS.md\n${RULE}\n</system-reminder>`,
  `[Rule: .claude/rules/style.md]\n[Match: glob]\n${RULE}`,
  `[Directory Context: /project/lib/AGENTS.md]\n${RULE}`,
  `<project_rules source="style.md">\n${RULE}\n</project_rules>`,
  `[Directory Context: /project/app/[id]/AGENTS.md]\n${RULE}`,
  `[SYSTEM REMINDER]\n${RULE}`,
  `<projectRules>\n${RULE}\n</projectRules>`,
  `<agents-md path="lib">\n${RULE}\n</agents-md>`,
]
const appended = (made, rule) => ({ ...made, result: `${made.result}\n\n${rule}` })
const secondVersionRead = call(
  "read",
  { path: "b.ts" },
  `Read file b.ts, lines 1-77\n${code("b").replace(/^/gm, "1: ")}`,
)

async function sentAfter(...calls) {
  const chat = conversation({ options: { schedule: "eager" } })
  return chat.after(user("Go"), ...calls.map((made) => step(made)), ...idle(60))
}

test.for([
  ...WRAPPED.flatMap((rule) => [appended(read("a.ts"), rule), appended(shell("make"), rule)]),
  appended(secondVersionRead, WRAPPED[1]),
  appended(read("a.ts"), `## Conventions of this folder\n${RULE}`),
  { ...read("a.ts"), result: `${WRAPPED[1]}\n\n${read("a.ts").result}` },
  { ...shell("make"), result: `${WRAPPED[3]}\n${code("make")}` },
])("one copy of a rule outlasts the results that it was attached to (%#)", async (made) => {
  const sent = await sentAfter(made, { ...made, args: { ...made.args, again: true } })
  expect(sent.split(RULE)).toHaveLength(2)
  expect(sent).not.toContain("x50 = compute(50)")
})

test("output that only holds or resembles a wrapper is no attached rule", () => {
  const calls = [
    read("hooks.ts", `${WRAPPED[0]}\n${WRAPPED[1]}`),
    shell("cat hooks.ts", `const a = 1\n${WRAPPED[0]}\nconst b = 2`),
    shell("cat setup.cfg", "[tool]\nname = a\n\n[rules]\nstrict = true"),
    call("docs_search", {}, `<context>\n${code("docs")}\n</context>`),
    appended(read("a.ts"), "(checked in 12 ms)"),
  ]
  expect(calls.flatMap((made) => describeCall(made).attachedRules)).toEqual([])
})

test("a tool that ours hides is reported, and a recall that is taken away is not promised", async () => {
  const { host, session } = await started()
  await host.call("config", { plugin: ["opencode-secateur", "neighbour"] })
  await host.call("tool.definition", { toolID: "recall" }, { description: "A tool file's own." })
  const { info, parts } = session.say("Go")
  Object.assign(info, { tools: { recall: false } })
  Object.assign(parts[0], { messageID: info.id })
  const { system, wire } = await session.play(...commands(30))
  expect(system + JSON.stringify(wire)).not.toContain("recall")
  expect(JSON.stringify(wire)).not.toContain("[pruned")
  expect(await session.command("doctor")).toContain("recall tool hides another")
})
