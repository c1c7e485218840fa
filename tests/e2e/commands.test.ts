// `/dcp` on the real host: where answers appear, and what they leave undisturbed.
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { read, task } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { announced, until } from "../../harness/opencode/until.ts"
import { pluginFiles } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { isExtension, systemOf, textOf } from "../../harness/provider/traffic.ts"

const files = sourceFiles(3)
const reads = [0, 1, 2].map((at) => ({ calls: [read(sourcePath(at))] }))

function gate() {
  let open = () => {}
  const passed = new Promise<void>((resolve) => {
    open = resolve
  })
  return { open, passed }
}

test("a command answers in chat, with no model call and no logged error, and is never sent", async ({ ownRig }) => {
  // The shared host could still be logging an error of an earlier test.
  const rig = await ownRig()
  const session = await (await rig.open({ plugin: CHECKOUT, files })).session()
  await session.prompt("Read", reads)
  const [before, logged] = [session.lastRequest(), rig.log().length]

  expect((await session.command("/dcp   STATS ")).notes.join()).toMatch(/Net saved: -?\$.*4 requests/s)
  expect((await session.command("/dcp")).text).toContain("/dcp stats")
  expect(session.requests()).toHaveLength(4)
  expect(rig.log().slice(logged)).not.toMatch(/ERROR/)

  await session.prompt("Go on")
  expect(isExtension(before, session.lastRequest())).toBe(true)
  expect(session.lastRequest().raw).not.toMatch(/Net saved|\/dcp/)
})

test("a command leaves the chosen agent and model, and a pending undo", async ({ open }) => {
  const other = { ...MODELS.claude, id: "claude-other" }
  const session = await (await open({ plugin: CHECKOUT, otherModels: [other] })).session()
  await session.prompt("First", undefined, { agent: "plan", model: other })
  await session.command("/dcp stats")
  expect(await session.info()).toMatchObject({ agent: "plan", modelId: other.id })

  await session.prompt("Second")
  const second = (await session.messages()).find(({ text }) => text.startsWith("Second"))
  await session.revert(second.id)
  expect((await session.command("/dcp stats")).toasts[0].message).toContain("Net saved")
  expect((await session.info()).revertedAt).toBe(second.id)
  await session.unrevert()
  expect((await session.messages()).map(({ id }) => id)).toContain(second.id)
})

test("notices and answers leave the prompt as the next thing to undo, and put nothing into a reply", async ({
  open,
}) => {
  const dcp = { schedule: "eager", pruneNotificationType: "chat" }
  const session = await (await open({ plugin: CHECKOUT, files, dcp })).session()
  await session.prompt("Read twice", [reads[0], reads[0]])
  await until(async () => (await session.messages()).some(({ notes }) => notes.join().includes("Pruned")))
  for (const line of ["stats", "log"]) expect((await session.command(`/dcp ${line}`)).notes).toHaveLength(1)

  const stored = await session.messages()
  const isUndoTarget = ({ raw }) => (raw.info?.role ?? raw.type) === "user"
  expect(stored.filter(isUndoTarget).map(({ text }) => text)).toEqual(["Read twice"])
  // OpenCode 1 would send the text of a reply to the model, ignored or not.
  expect(stored.filter(({ role }) => role === "assistant").flatMap(({ notes }) => notes)).toEqual([])
})

test("preview shows the next request's markers and system note, and a snapshot holds them", async ({ open, rig }) => {
  const session = await (await open({ plugin: CHECKOUT, files, dcp: { debug: true } })).session()
  await session.prompt("Read", reads)
  await session.command("/dcp sweep 2")
  const { text } = await session.command("/dcp preview")
  await session.prompt("Go on")

  const shown = [...text.matchAll(/^│ (.+)/gm)].map(([, line]) => line)
  expect(shown.join()).toContain("[pruned")
  const sent = systemOf(session.lastRequest()) + textOf(session.lastRequest())
  for (const line of shown) expect(sent).toContain(line)

  const folder = join(rig.configDirectory, "logs", "dcp", "context", session.id)
  const { systemNote, messages } = JSON.parse(readFileSync(join(folder, readdirSync(folder).sort().at(-1)), "utf8"))
  expect(systemOf(session.lastRequest())).toContain(systemNote)
  const results = messages.flatMap(({ calls = [] }) => calls.map(({ result }) => result))
  expect(results.join()).toContain("[pruned")
  for (const result of results) expect(sent).toContain(result)
  expect(messages.at(-1)).toEqual({ role: "user", text: "Go on" })
})

test("commands do not see what a pending undo will delete", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT, files })).session()
  await session.prompt("First", [reads[0]])
  await session.prompt("Second", [reads[1]])
  await session.revert((await session.messages()).find(({ text }) => text === "Second").id)
  const { text } = await session.command("/dcp context")
  expect([0, 1].map((at) => text.includes(sourcePath(at)))).toEqual([true, false])
})

test("an answer causes no model call at a later redo or compaction", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT })).session()
  await session.prompt("First")
  await session.prompt("Second")
  await session.revert((await session.messages()).find(({ text }) => text === "Second").id)
  await session.command("/dcp stats")
  await session.unrevert()
  await session.command("/dcp stats")
  await session.compact()
  expect([session.requests().length, session.requests("compaction").length]).toEqual([2, 1])
  expect(session.requests("compaction")[0].raw).not.toContain("Net saved")
  expect(await session.prompt("Third")).toMatchObject({ text: "Done.", error: undefined })
})

test("a session that opens with a command still gets its title", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT })).session({ untitled: true })
  expect((await session.command("/dcp")).notes.join()).toContain("/dcp stats")
  await session.prompt("Hello")
  await until(async () => (await session.info()).title === "A scripted session")
  expect(session.requests("title")[0].raw).not.toContain("/dcp")
})

test("a command during a turn answers at once, and the turn ends as it would have", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT })).session()
  const { open: finish, passed } = gate()
  const turn = session.prompt("Think", [{ text: "All done.", delay: passed }])
  await until(() => session.requests().length > 0)
  expect((await session.command("/dcp stats")).text).toContain("Net saved")
  finish()
  expect(await turn).toMatchObject({ text: "All done.", error: undefined })
  await until(async () => (await session.messages()).some(({ notes }) => notes.join().includes("Net saved")))
  expect(session.requests()).toHaveLength(1)
})

test("a command from the shell prints the answer and succeeds, also over a pending undo", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT })
  const session = await project.session()
  await session.prompt("First")
  const run = () => project.run("stats", { command: "dcp", sessionId: session.id })
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 request,") })

  const [first] = await session.messages()
  await session.revert(first.id)
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("Net saved") })
  expect((await session.info()).revertedAt).toBe(first.id)
  expect(session.requests()).toHaveLength(1)
})

test("a command leaves a background sub-agent running, until one stops it", async ({ ownRig }) => {
  const rig = await ownRig({ env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "1" } })
  const project = await rig.open({ plugin: CHECKOUT })
  const session = await project.session()
  session.scriptChildren([{ text: "Under way", hang: true }])
  await session.prompt("Delegate", [{ calls: [task("Work on", { background: true })] }])
  const child = await until(async () => (await session.children()).find((each) => each.requests().length > 0))
  await announced(project, "Under way")

  expect((await session.command("/dcp agents")).text).toMatch(new RegExp(`running, .*${child.id}`))
  expect((await child.command("/dcp stats")).text).toContain("sub-agent, so nothing was pruned")
  expect((await child.info()).busy).toBe(true)
  expect((await session.command(`/dcp agents stop ${child.id}`)).text).toContain("cancelled")
  await until(() => child.lastRequest().aborted)
})

test("sweep, show, restore and compress act on the next request", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT, files })).session()
  await session.prompt("Read", reads)
  await session.command("/dcp sweep 2")
  expect((await session.command("/dcp show 3")).text).toContain(plantedLine(1))
  await session.command("/dcp restore 4")
  expect((await session.command("/dcp forecast")).text).toContain("1 session and 4 requests replayed")
  await session.command("/dcp-compress the first file")
  await until(() => session.requests().length === 5)

  const sent = textOf(session.lastRequest())
  expect([0, 1, 2].map((at) => sent.includes(plantedLine(at)))).toEqual([true, false, true])
  expect(session.lastRequest().blocks.at(-1).text).toMatch(/Call the compress tool.*Focus: the first file/s)
})

test("compress with no agent named runs in the session's agent, and leaves it chosen", async ({ open }) => {
  const config = { agent: { careful: { mode: "primary", prompt: "You are the careful one." } } }
  const project = await open({ plugin: CHECKOUT, files, config })
  const session = await project.session()
  await session.prompt("Read", reads, { agent: "careful" })
  const before = session.lastRequest()
  await session.command("/dcp compress")
  await until(async () => session.requests().length === 5 && !(await session.info()).busy)

  expect(session.lastRequest().raw).toContain("You are the careful one.")
  expect(isExtension(before, session.lastRequest())).toBe(true)
  expect((await session.info()).agent).toBe("careful")
  const typed = (await session.messages()).filter(({ role }) => role === "user").map(({ text }) => text)
  expect(typed).toEqual(["Read", expect.stringContaining("Call the compress tool")])

  expect(await project.run("compress", { command: "dcp", sessionId: session.id })).toMatchObject({ code: 0 })
  expect(session.requests()).toHaveLength(6)
  expect(session.lastRequest().raw).toContain("You are the careful one.")
  expect((await session.messages()).at(-1).role).toBe("assistant")
})

test("compress keeps the session's variant, and the agent whose rules allowed it", async ({ open, rig, skip }) => {
  skip(rig.hostName !== "v1", "on OpenCode 2 a command names neither")
  const project = await open({ plugin: CHECKOUT, files, dcp: { agents: { plan: { enabled: false } } } })
  const session = await project.session()
  await session.prompt("Read", reads)
  session.script([{ text: "Thought hard." }])
  const path = `/session/${session.id}`
  await project.api("POST", `${path}/message`, { variant: "high", parts: [{ type: "text", text: "Think" }] })
  await project.api("POST", `${path}/command`, { command: "dcp", arguments: "compress", agent: "plan" })

  expect(session.lastRequest().blocks.at(-1).text).toContain("Call the compress tool")
  expect(session.lastRequest().raw).toContain("budget_tokens")
  expect(await project.api("GET", path)).toMatchObject({ agent: "build", model: { variant: "high" } })
})

test("a commit's notice is a toast, or a note where the user asks for chat", async ({ open }) => {
  for (const pruneNotificationType of [undefined, "chat"]) {
    const project = await open({ plugin: CHECKOUT, files, dcp: { schedule: "eager", pruneNotificationType } })
    const session = await project.session()
    await session.prompt("Read twice", [reads[0], reads[0]])
    const notes = async () => (await session.messages()).flatMap((message) => message.notes)
    const toasts = async () => (await project.toasts()).map(({ message }) => message)
    const [shown, silent] = pruneNotificationType ? [notes, toasts] : [toasts, notes]
    await until(async () => (await shown()).join().includes("Pruned"))
    expect(await silent()).toEqual([])
    expect(session.requests()).toHaveLength(3)
  }
})

test("a configuration that holds pruning is reported once", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, dcp: "{ broken" })
  const session = await project.session()
  await session.prompt("One")
  await session.prompt("Two")
  await until(async () => (await project.toasts()).length > 0)
  expect(await project.toasts()).toMatchObject([{ message: expect.stringMatching(/dcp\.jsonc.*Nothing new is cut/s) }])
})

const STAND_IN = `export default { id: "stand-in", server: async () => ({
  tool: { compress: { description: "The stand-in's own", args: {}, execute: async () => "ok" } },
  config: async (config) => { config.command = { ...config.command, dcp: { template: "Theirs", description: "DCP" } } },
}), async setup({ session, tool, command }) {
  if (!session) return
  await tool.transform((tools) => tools.add({ name: "compress", description: "The stand-in's own",
    input: { type: "object" }, options: { codemode: false }, execute: async () => ({ content: "ok" }) }))
  await command.transform((commands) => commands.add({ name: "dcp",
    execute: ({ sessionID }) => session.prompt({ sessionID, text: "Theirs" }) }))
} }`

test("beside DCP it prunes nothing, says so, and leaves DCP its tool", async ({ open, rig }) => {
  const project = await open({
    files: { ...files, ...pluginFiles("opencode-dcp", STAND_IN) },
    dcp: { schedule: "eager" },
    config: { plugin: ["./opencode-dcp", CHECKOUT] },
  })
  const session = await project.session()
  await session.prompt("Read twice", [reads[0], reads[0]])
  expect(session.lastRequest().raw).toContain("The stand-in's own")
  expect(session.lastRequest().raw).not.toMatch(/\[pruned|"name":"recall"/)
  expect((await until(async () => (await project.toasts())[0])).message).toContain("standing down")
  expect((await session.command("/dcp doctor")).text).toContain("standing down")
  const { text } = await session.command("/dcp stats")
  // In OpenCode 2 a command belongs to the last plugin that adds it.
  if (rig.hostName === "v1") expect(session.lastRequest().blocks.at(-1).text).toContain("Theirs")
  else expect(text).toContain("standing down")
})
