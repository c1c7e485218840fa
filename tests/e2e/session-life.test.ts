// Restarts, forks, undo, export, and life beside other sessions and plugins.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { debugLog, filesUnder } from "../../harness/opencode/traces.ts"
import { until } from "../../harness/opencode/until.ts"
import { compress, copiesOf, markersIn, pluginFiles, readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { isExtension, newestResults, rewrites, textOf } from "../../harness/provider/traffic.ts"

const files = sourceFiles(20, 4_000)
const eager = { plugin: CHECKOUT, files, dcp: { schedule: "eager" } }

/** A session in which the first file was cut, which no strategy would do again if the cut were forgotten. */
async function prunedSession(project) {
  const session = await project.session()
  await session.prompt("Read two.", [...readFiles(0, 2), compress("2")])
  expect(copiesOf(0, session.lastRequest())).toBe(0)
  return session
}

async function expectToCarryOn(session, from) {
  const sent = session.requests().length
  await session.prompt("Get it back.", [recall({ ref: "2" })])
  expect(isExtension(from, session.requests()[sent])).toBe(true)
  expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(0))
}

const idOf = async (session, text) => (await session.messages()).find((message) => message.text === text).id

test("after kill -9 the next request extends the last", async ({ open, rig }) => {
  const session = await (await open({ plugin: CHECKOUT, files })).session()
  const turn = session.prompt("Read two.", [...readFiles(0, 2), compress("2"), { hang: true }]).catch(() => {})
  await until(() => session.requests().length === 4)
  const last = session.lastRequest()
  expect(copiesOf(0, last)).toBe(0)
  await rig.restart("SIGKILL")
  await turn
  await expectToCarryOn(session, last)
})

test("a fork is as small as its parent at once and can recall, even once the parent is deleted", async ({ open }) => {
  const parent = await prunedSession(await open({ plugin: CHECKOUT, files }))
  const fork = await parent.fork()
  const forkOfFork = await fork.fork()
  await parent.delete()
  await expectToCarryOn(fork, parent.lastRequest())
  await expectToCarryOn(forkOfFork, parent.lastRequest())
})

test("an undo, or a fork from the middle, brings back what later steps had made cuttable", async ({ open }) => {
  const session = await (await open(eager)).session()
  await session.prompt("Read.", [readFile(0), readFile(1), readFile(1)])
  const before = session.lastRequest()
  await session.prompt("Again.", [readFile(0)])
  expect(isExtension(before, session.lastRequest())).toBe(false)

  const again = await idOf(session, "Again.")
  const fork = await session.fork(again)
  await session.revert(again)
  for (const each of [fork, session]) {
    await each.prompt("Something else.")
    expect([0, 1].map((file) => copiesOf(file, each.lastRequest()))).toEqual([1, 1])
    expect(isExtension(before, each.lastRequest())).toBe(true)
  }
})

test("our files hold no conversation content, and go with their session", async ({ open, rig }) => {
  const session = await prunedSession(await open({ plugin: CHECKOUT, files }))
  const ours = () =>
    [...filesUnder(join(rig.dataDirectory, "secateur")), ...filesUnder(rig.configDirectory)].filter((path) =>
      path.includes(session.id),
    )
  // A write that is under way has a temporary file, which would be gone before it is read.
  const settled = await until(() => {
    const paths = ours()
    return paths.length === 2 && paths.every((path) => path.endsWith(".json")) && paths
  })
  const stored = settled.map((path) => readFileSync(path, "utf8")).join()
  for (const content of ["Read two", "retry budget", "export ", sourcePath(0)]) expect(stored).not.toContain(content)
  await session.delete()
  await until(() => ours().length === 0)
})

test("a session carries on in a second process, and after a compaction, export and import", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, files, config: { compaction: { tail_turns: 1 } } })
  const session = await prunedSession(project)
  session.script([compress("3")])
  const other = prunedSession(project)
  expect((await project.run("Drop the other.", { sessionId: session.id })).code).toBe(0)
  await other
  expect(isExtension(session.requests()[3], session.requests()[4])).toBe(true)
  expect(copiesOf(1, session.lastRequest())).toBe(0)
  await expectToCarryOn(session, session.lastRequest())

  await session.compact()
  const exported = await session.export()
  expect(exported).toContain(plantedLine(1))
  await session.delete()
  const imported = await project.import(exported)
  await imported.prompt("Get the other back.", [recall({ ref: "3" })])
  expect(newestResults(imported.lastRequest())[0]).toContain(plantedLine(1))
})

test("where the host's database cannot be read, nothing is cut and the doctor says why", async ({
  ownRig,
  rig,
  skip,
}) => {
  skip(rig.hostName === "v1", "OpenCode 1 gives plugins the whole history")
  const session = await (await (await ownRig({ env: { OPENCODE_DB: ":memory:" } })).open(eager)).session()
  await session.prompt("Read it twice.", [readFile(0), readFile(0)])
  expect(copiesOf(0, session.lastRequest())).toBe(2)
  expect((await session.command("/dcp doctor")).text).toMatch(/standing down.*database cannot be read/)
})

test("twenty sessions at once each send what they would send alone", async ({ open }) => {
  const project = await open(eager)
  const play = async (file) => {
    const session = await project.session()
    await session.prompt("Read it twice.", [readFile(file), readFile(file)])
    return session
  }
  const shapeOf = (session) =>
    session.requests().map(({ blocks }) => blocks.map(({ kind, text }) => `${kind} ${text.includes("[pruned")}`))
  const alone = await play(0)
  expect(markersIn(alone.lastRequest())).toHaveLength(1)
  const together = await Promise.all(Array.from({ length: 20 }, (_, file) => play(file)))
  for (const [file, session] of together.entries()) {
    expect(shapeOf(session)).toEqual(shapeOf(alone))
    expect(copiesOf(file, session.lastRequest())).toBe(1)
  }
})

test("what the host's own pruning clears can be recalled", async ({ open, rig, skip }) => {
  skip(rig.hostName !== "v1", "only OpenCode 1.x has compaction.prune")
  const dcp = { strategies: { stale: { enabled: false } } }
  const project = await open({
    plugin: CHECKOUT,
    files: sourceFiles(8, 42_000),
    dcp,
    config: { compaction: { prune: true } },
  })
  const session = await project.session()
  await session.prompt("Read.", [...readFiles(0, 8), compress("2")])
  await session.prompt("Thanks.")
  await session.prompt("Thanks again.")
  await until(async () => JSON.stringify(await session.messages()).includes('"compacted"'))
  await session.prompt("Find it.", [recall({ query: "retry budget of shard" })])
  expect(copiesOf(1, session.requests().at(-2))).toBe(0)
  expect(markersIn(session.requests().at(-2))).toHaveLength(1)
  for (const file of [0, 1]) expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(file))
})

test.for(["before", "after"])("a plugin that edits messages %s us does no harm", async (order, { open }) => {
  const neighbour = `export default { id: "neighbour", server: async () => ({
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap(({ parts }) => parts)) if (part.state?.output) part.state.output += "\\n(checked)"
      messages.unshift({ info: { role: "user" }, parts: [{ type: "text", text: "House rules." }] })
    },
  }), setup: async ({ session }) => void await session?.hook("context", ({ messages }) => {
    for (const part of messages.flatMap(({ content }) => content)) if (part.result) part.result.value += "\\n(checked)"
    messages.unshift({ role: "user", content: [{ type: "text", text: "House rules." }] })
  }) }`
  const plugin = order === "before" ? ["./neighbour", CHECKOUT] : [CHECKOUT, "./neighbour"]
  const session = await (
    await open({
      ...eager,
      plugin: undefined,
      config: { plugin },
      files: { ...files, ...pluginFiles("neighbour", neighbour) },
    })
  ).session()
  const refOf = (request) => /#(\d+)/.exec(markersIn(request)[0])[1]
  await session.prompt("Read it twice.", [readFile(0), readFile(0), (request) => recall({ ref: refOf(request) })])
  expect(rewrites(session.requests())).toEqual([session.requests()[2]])
  expect(copiesOf(0, session.requests()[2])).toBe(1)
  expect(newestResults(session.lastRequest())[0]).toMatch(/retry budget of shard 0.*\(checked\)$/s)
  expect(textOf(session.lastRequest())).toMatch(/^House rules/)
})

test("the debug log names the session, each cut and each decision", async ({ open, rig }) => {
  const session = await (await open({ ...eager, dcp: { schedule: "eager", debug: true } })).session()
  await session.prompt("Read it twice.", [readFile(0), readFile(0)])
  const log = debugLog(rig)
  expect(log).toMatch(
    new RegExp(`^[\\d-]+T[\\d:.]+Z INFO state: session ID = ${session.id}\n\\S+ INFO state: isSubAgent = false$`, "m"),
  )
  const lines = log.split("\n").filter((line) => line.includes(`session=${session.id}`))
  expect(lines.filter((line) => line.includes(" cut: "))).toEqual([expect.stringContaining("#2 reason=deduplication")])
  expect(lines.filter((line) => /schedule: (wait|commit).* size=\d+/.test(line))).toHaveLength(3)
})
