// Beside stand-ins for other plugins, each listed before Secateur and after it.
import { join } from "node:path"
import { describe, expect } from "vitest"
import { call, shell, task } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { writeFiles } from "../../harness/opencode/sandbox.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { compress, copiesOf, markersIn, pluginFiles, readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { newestResults, rewrites, systemOf, textOf } from "../../harness/provider/traffic.ts"

const files = sourceFiles(8, 4_000)

/** A plugin for both hosts. `rewrite` maps the text of each result in a request, given how many results follow it. */
function standIn({ tools = {}, rewrite = "(text) => text", trailer = "undefined", system = "undefined" }) {
  return `const rewrite = ${rewrite}
const run = (name) => async () => "Theirs: " + name + " " + "and so on ".repeat(200)
export default { id: "stand-in",
  server: async () => ({
    tool: { ${Object.entries(tools).map(([name, description]) => `${name}: { description: "${description}", args: {}, execute: run("${name}") }`)} },
    "experimental.chat.system.transform": async (_, { system }) => void (system[0] = (${system} ?? "") + system[0]),
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const done = messages.flatMap(({ parts }) => parts).filter(({ state }) => state?.output)
      done.forEach(({ state }, at) => { state.output = rewrite(state.output, done.length - 1 - at) })
      const [text, id] = [${trailer}, "msg_" + Math.random().toString(16).slice(2)]
      const info = { ...messages[0].info, id, time: { created: Date.now() } }
      if (text) messages.push({ info, parts: [{ id: "prt_" + id, messageID: id, type: "text", text, synthetic: true }] })
    },
  }),
  async setup({ session, tool }) {
    if (!session) return
    for (const [name, description] of Object.entries(${JSON.stringify(tools)})) {
      await tool.transform((editor) => editor.add({ name, description, input: { type: "object" },
        options: { codemode: false }, execute: async () => ({ content: await run(name)() }) }))
    }
    await session.hook("context", ({ messages, system }) => {
      const done = messages.flatMap(({ content }) => content).filter(({ result }) => result?.type === "text")
      done.forEach((part, at) => { part.result = { type: "text", value: rewrite(part.result.value, done.length - 1 - at) } })
      system[0] = { ...system[0], text: (${system} ?? "") + system[0].text }
      const text = ${trailer}
      if (text) messages.push({ role: "user", content: [{ type: "text", text }] })
    })
  },
}`
}

/** A plugin that runs a piece of code on each request's messages, in each host's form. `id` is new every time. */
const editor = (first, second = "") => `const notes = "Mind the house rules. ".repeat(80)
const newID = () => "msg_" + Math.random().toString(16).slice(2)
export default { id: "stand-in",
  server: async () => ({
    async "experimental.chat.messages.transform"(_, { messages }) {
      const [id, user] = [newID(), messages.findLast(({ info }) => info.role === "user")]
      const info = { ...user.info, id, time: { created: Date.now() } }
      const part = { id: "prt_" + id, messageID: id, type: "text", text: notes }
      ${first}
    },
  }),
  async setup({ session }) {
    await session?.hook("context", ({ messages }) => {
      const id = newID()
      ${second}
    })
  },
}`

const toolNames = (request) => request.tools.map(({ name }) => name).filter((name) => /recall|compress/.test(name))
const doctorOf = async (session) => (await session.command("/dcp doctor")).text

describe.for(["before", "after"])("a plugin listed %s Secateur", (order) => {
  async function beside(open, plugin, options = {}) {
    const plugins = order === "before" ? ["./neighbour", CHECKOUT] : [CHECKOUT, "./neighbour"]
    const all = { ...files, ...pluginFiles("neighbour", typeof plugin === "string" ? plugin : standIn(plugin)) }
    return (await open({ dcp: { schedule: "eager" }, config: { plugin: plugins }, files: all, ...options })).session()
  }

  test("keeps its recall and compress, and ours work under their second names", async ({ open }) => {
    const session = await beside(open, { tools: { recall: "Look up a saved note.", compress: "Make a zip archive." } })
    await session.prompt("Work.", [
      ...readFiles(0, 3),
      { calls: [call("compress", { refs: "2-4" }), call("recall")] },
      { calls: [call("secateur_compress", { refs: "2-3" })] },
      { calls: [call("secateur_recall", { ref: "2" })] },
    ])
    const [first, , , , afterTheirs, afterOurs, last] = session.requests()
    expect(toolNames(first).sort()).toEqual(["compress", "recall", "secateur_compress", "secateur_recall"])
    expect(systemOf(first)).toContain("use secateur_recall")
    expect(newestResults(afterTheirs)).toEqual(Array(2).fill(expect.stringContaining("Theirs")))
    expect([afterTheirs, afterOurs].map((request) => copiesOf(0, request))).toEqual([1, 0])
    expect(markersIn(afterOurs)[0]).toContain("secateur_recall")
    expect(newestResults(last)[0]).toContain(plantedLine(0))
    expect(await doctorOf(session)).toMatch(/no problems.*called secateur_recall/s)
  })

  test("that masks passwords masks them in digests too", async ({ open }) => {
    const session = await beside(open, { rewrite: '(text) => text.replace(/^DB_PASSWORD=.*/gm, "DB_PASSWORD=***")' })
    const printing = shell("printf 'DB_HOST=db\\nDB_PASSWORD=%s_%s\\n' hunter two")
    await session.prompt("Work.", [{ calls: [shell("seq 200"), printing] }, ...readFiles(0, 7)])
    await session.prompt("Go on.", [{ text: "Done." }])
    expect(markersIn(session.lastRequest()).join()).toContain("\nDB_HOST=db\nDB_PASSWORD=***")
    expect(session.lastRequest().raw).not.toContain("hunter_two")
  })

  test("that ends each request with an unsaved message starts no turn", async ({ open }) => {
    const session = await beside(open, { trailer: '"Mind the house rules."' }, { model: MODELS.boundClaude })
    await session.prompt("Work.", [readFile(0), readFile(0), readFile(1), readFile(1)])
    expect(session.requests().flatMap(markersIn)).toEqual([])
    expect(toolNames(session.lastRequest()).sort()).toEqual(["compress", "recall"])
    await session.prompt("Go on.", [{ calls: [call("recall", { ref: "4" })] }])
    expect(markersIn(session.lastRequest())).not.toEqual([])
    expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(1))
  })

  test("that adds messages and calls which look stored shifts no number and is no pruner", async ({ open }) => {
    const plugin = editor(
      `const state = { status: "completed", input: {}, output: notes, time: {} }
      const made = { ...part, id: "prt_call" + id, messageID: id + "a", type: "tool", tool: "notes", callID: id, state }
      messages.splice(1, 0, { info: { ...info, id: id + "a", role: "assistant", parentID: id }, parts: [made] })
      messages.unshift({ info, parts: [part] })
      messages.push({ info: { ...user.info }, parts: [{ ...part, messageID: user.info.id }] })`,
      `const made = { id, name: "notes" }
      messages.splice(1, 0, { id, role: "assistant", content: [{ ...made, type: "tool-call", input: {} }] },
        { role: "tool", content: [{ ...made, type: "tool-result", result: { type: "text", value: notes } }] })`,
    )
    const session = await beside(open, plugin)
    await session.prompt("Work.", [...readFiles(0, 6), compress("2-3"), recall({ ref: "3" })])
    expect((await session.calls()).at(-1).output).toContain(plantedLine(1))
    expect(copiesOf(0, session.lastRequest())).toBe(0)
    expect(toolNames(session.lastRequest()).sort()).toEqual(["compress", "recall"])
    expect(await doctorOf(session)).not.toContain("standing down")
  })

  test("that prunes makes us stand down, and doctor names it", async ({ open }) => {
    const session = await beside(open, { rewrite: '(text, age) => age < 2 ? text : "[removed]"' }, { dcp: {} })
    await session.prompt("Work.", readFiles(0, 7))
    expect(await doctorOf(session)).toMatch(/standing down: the plugin neighbour takes old results/)
  })

  test("that masks, truncates and has lasting results raises no alarm, and loses nothing", async ({ open }) => {
    const session = await beside(open, {
      tools: {
        background_output: "Get output from a background task.",
        kb_get: "Facts saved in earlier sessions.",
        pages: "Fetch pages.",
      },
      rewrite: '(text) => text.replace(/[a-z]+[A-Z]\\w+/g, "***").slice(0, text.includes("End of file") ? 900 : 2000)',
    })
    const calls = ["background_output", "kb_get", "pages"].map((name) => call(name))
    await session.prompt("Work.", [{ calls }, ...readFiles(0, 8), ...readFiles(0, 8)])
    expect(textOf(session.lastRequest()).match(/Theirs: \w+ (and so on ){50}/g)).toEqual([
      expect.stringContaining("background_output"),
      expect.stringContaining("kb_get"),
    ])
    expect(textOf(session.lastRequest(), "result")).not.toMatch(/[a-z][A-Z]/)
    expect(await doctorOf(session)).toContain("no problems")
  })
})

describe.runIf(process.env.E2E_HOST === "v1")("on OpenCode 1", () => {
  const theirs = `{ description: "Look up a saved note.", args: {}, execute: async () => "Theirs" }`
  const offering = (tools) => `export default { id: "stand-in", server: async () => ({ tool: ${tools} }) }`
  const earlier = (source) => ({ plugins: ["./neighbour"], more: pluginFiles("neighbour", source) })

  test.for([
    { where: "a tool file", plugins: [], more: { ".opencode/tools/recall.js": `export default ${theirs}` } },
    {
      where: "a variable",
      ...earlier(`const make = () => (${theirs})\nconst tools = {\n// Notes\nrecall: make() }\n${offering("tools")}`),
    },
    { where: "an assignment", ...earlier(`const all = {}\nall.recall = ${theirs}\n${offering("all")}`) },
    { where: "a constant", ...earlier(`const TOOL_NAME = "recall"\n${offering(`{ [TOOL_NAME]: ${theirs} }`)}`) },
    {
      where: "a file beside the plugin's",
      plugins: ["./notes/index.js"],
      more: {
        ".opencode/notes/index.js": `import * as all from "./tools.js"\n${offering("{ ...all }")}`,
        ".opencode/notes/tools.js": `export const recall = ${theirs}`,
      },
    },
  ])("an earlier recall in $where works beside ours", async ({ plugins, more }, { open }) => {
    const project = await open({ config: { plugin: [...plugins, CHECKOUT] }, files: { ...files, ...more } })
    const session = await project.session()
    await session.prompt("Work.", [readFile(0), { calls: [call("recall"), call("secateur_recall", { ref: "2" })] }])
    expect(newestResults(session.lastRequest())).toEqual(["Theirs", expect.stringContaining(plantedLine(0))])
    expect(toolNames(session.lastRequest()).sort()).toEqual(["compress", "recall", "secateur_recall"])
    expect(systemOf(session.lastRequest())).toContain("use secateur_recall")

    await session.prompt("Delegate.", [{ calls: [task("Look.")] }])
    expect(toolNames((await session.children())[0].lastRequest())).toEqual(["recall"])
  })

  test("a plugin that only uses our tools' names for something else leaves them to us", async ({ open }) => {
    const { plugins, more } = earlier(`const tools = { compress: false, recall: true }
const scores = { recall: 0.9, compress: { level: 9 } }, mode = "recall"
const compress = (text) => text, encodings = ["gzip", "compress"]
${offering("{}")}`)
    const session = await (await open({ config: { plugin: [...plugins, CHECKOUT] }, files: more })).session()
    await session.prompt("Hello.")
    expect(toolNames(session.lastRequest()).sort()).toEqual(["compress", "recall"])
  })

  test("a plugin that works on copies of the messages brings no tools that we withhold", async ({ open }) => {
    const { plugins, more } = earlier(editor("messages.splice(0, messages.length, ...structuredClone(messages))"))
    const session = await (await open({ config: { plugin: [...plugins, CHECKOUT] }, files: more })).session()
    await session.prompt("Delegate.", [{ calls: [task("Look.")] }])
    expect(toolNames(session.lastRequest()).sort()).toEqual(["compress", "recall"])
    expect(toolNames((await session.children())[0].lastRequest())).toEqual([])
  })
})

async function spawningBeside(open, tools, subagents, permission = {}) {
  const project = await open({
    plugin: CHECKOUT,
    dcp: { subagents: { spawn: true, ...subagents } },
    config: { plugin: ["./neighbour"], permission },
    files: pluginFiles("neighbour", standIn({ tools })),
  })
  return { project, parent: await project.session() }
}

test("a spawned child may use another plugin's recall", async ({ open }) => {
  const { parent } = await spawningBeside(open, { recall: "Look up a saved note." }, { validation: "auto" })
  parent.scriptChildren([{ calls: [call("recall")] }])
  const spawn = (more) => ({ calls: [call("spawn_agent", { name: "reader", prompt: "Look.", ...more })] })
  await parent.prompt("Delegate.", [spawn({}), spawn({ tools: ["recall"] }), spawn({ tools: ["read"] })])
  const children = await parent.children()
  expect(children.map((child) => toolNames(child.lastRequest()))).toEqual([["recall"], ["recall"], []])
  expect(newestResults(children[0].lastRequest())[0]).toContain("Theirs")
})

test.for([
  { validation: "auto", permission: { secateur_spawn_agent: "ask" } },
  { validation: "manual", permission: { spawn_agent: "allow" } },
])("under its second name a spawn asks, with %j", async ({ validation, permission }, { open }) => {
  const { project, parent } = await spawningBeside(open, { spawn_agent: "Start an agent." }, { validation }, permission)
  let isOver = false
  const spawn = call("secateur_spawn_agent", { name: "reader", prompt: "Look." })
  const turn = parent.prompt("Delegate.", [{ calls: [spawn] }]).finally(() => (isOver = true))
  await until(async () => isOver || (await project.pendingPermissions()).length > 0)
  const asked = await project.pendingPermissions()
  for (const { id } of asked) await project.replyPermission(id, "once")
  await turn
  expect(asked.map(({ permission }) => permission)).toEqual(["secateur_spawn_agent"])
  expect(await parent.children()).toHaveLength(1)
})

test("doctor says when something else keeps changing the prefix", async ({ open }) => {
  const plugin = pluginFiles("clock", standIn({ system: "String(Math.random())" }))
  const project = await open({ plugin: CHECKOUT, config: { plugin: ["./clock"] }, files: { ...files, ...plugin } })
  const session = await project.session()
  await session.prompt("Work.", readFiles(0, 4))
  expect(rewrites(session.requests())).toHaveLength(4)
  expect(await doctorOf(session)).toMatch(/keeps changing the prefix.*clock/)
})

test("a session that DCP had compressed goes on from its summaries", async ({ open, rig }) => {
  const plugin = pluginFiles("old", standIn({ tools: { compress: "Stands in for DCP's." } }))
  const project = await open({ config: { plugin: ["./old"] }, files: { ...files, ...plugin } })
  const session = await project.session()
  const content = [{ startId: "m0002", endId: "m0003", summary: "Both modules only declare types." }]
  await session.prompt("Work.", [...readFiles(0, 5), { calls: [call("compress", { topic: "Modules", content })] }])
  const ids = (await session.messages()).filter(({ calls }) => calls.length > 0).map(({ id }) => id)
  const block = (active, effectiveMessageIds) => ({ active, effectiveMessageIds, compressMessageId: ids[5] })
  const swept = session.lastRequest().blocks.filter(({ kind }) => kind === "call")[3].id
  const messages = { blocksById: { 1: block(true, ids.slice(0, 2)), 2: block(false, [ids[2]]) } }
  const state = JSON.stringify({ prune: { tools: { [swept]: 1000 }, messages } })
  writeFiles(join(rig.dataDirectory, "storage/plugin/dcp"), { [`${session.id}.json`]: state })

  await project.reconfigure({ plugin: [CHECKOUT] })
  await session.prompt("Go on.", [{ calls: [call("recall", { ref: "2" })] }])
  const [first, second] = session.requests().slice(-2)
  expect([0, 1, 2, 3, 4].map((file) => copiesOf(file, first))).toEqual([0, 0, 1, 0, 1])
  expect(textOf(first)).toMatch(/summarised by you in the compress call #7.*only declare types/s)
  expect(rewrites([first, second])).toEqual([])
  expect(newestResults(second)[0]).toContain(plantedLine(0))
})
