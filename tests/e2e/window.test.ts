// Sessions that outgrow the model's window.
import { expect } from "vitest"
import { call, read } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { netSaving } from "../../harness/opencode/traces.ts"
import { copiesOf, markersIn, readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { isExtension, newestResults, rewrites, textOf } from "../../harness/provider/traffic.ts"

// From 32,000 tokens on, OpenCode 2 keeps 16,000 of them free.
const small = { ...MODELS.compatible, context: 31_900, output: 4_000 }
const inBatches = (steps, size) =>
  Array.from({ length: steps }, (_, step) => ({
    calls: Array.from({ length: size }, (_, at) => read(sourcePath(step * size + at))),
  }))

test.for([
  // Six steps fit either window. Larger ones would leave only fresh steps, which OpenCode 2 compacts before we may cut.
  { model: small, files: sourceFiles(50, 5_000), script: readFiles(0, 50) },
  { model: MODELS.claude, files: sourceFiles(52, 42_000), script: readFiles(0, 52) },
])(
  "a session that the host compacts three times in $model.context tokens is never compacted",
  async (job, { open }) => {
    const play = async (plugin) => {
      const session = await (
        await open({ plugin, model: job.model, files: job.files, tolerate: plugin ? [] : ["context-overflow"] })
      ).session()
      await session.prompt("Read every file.", job.script)
      return session
    }
    const [plain, pruned] = await Promise.all([play(undefined), play(CHECKOUT)])
    expect(plain.requests("compaction").length).toBeGreaterThanOrEqual(3)
    expect(pruned.requests("compaction").length).toBe(0)
    expect(pruned.requests()).toHaveLength(job.script.length + 1)
    expect(rewrites(pruned.requests()).length).toBeLessThan(job.script.length / 2)
  },
)

test("a history of three windows can be compacted", async ({ open, rig }) => {
  // OpenCode 1 shortens long results in this request, so these are short enough to count in full.
  const [steps, batch] = [64, 3]
  const session = await (
    await open({ plugin: CHECKOUT, model: small, files: sourceFiles(steps * batch, 1_200) })
  ).session()
  await session.prompt("Read every file.", inBatches(steps, batch))
  await session.prompt("Thanks.")
  expect(session.requests("compaction").length).toBe(0)
  const history = (await session.calls()).reduce((size, { output }) => size + output.length / 4, 0)
  expect(history).toBeGreaterThan(2.5 * small.context)
  await session.compact()

  const [request] = session.requests("compaction")
  // OpenCode 1 starts a fresh cache for it, so it gets as much original text as fits. OpenCode 2 goes on from the last request.
  if (rig.hostName === "v1") expect(request.tokens).toBeGreaterThan(0.6 * (small.context - small.output))
  else expect(isExtension(session.lastRequest(), request)).toBe(true)
  expect(copiesOf(0, request)).toBe(0)
  // The oldest calls are given only as a range to recall.
  expect(textOf(request)).toMatch(/#2a-\d+/)
  for (let at = (steps - 18) * batch; at < (steps - 10) * batch; at++) expect(textOf(request)).toContain(sourcePath(at))

  const before = session.lastRequest().tokens
  await session.prompt("Go on.")
  expect(textOf(session.lastRequest())).toContain("Summary of the work so far.")
  expect(session.lastRequest().tokens).toBeLessThan(before)
})

test("a session goes on when it is compacted after a turn of several windows", async ({ open }) => {
  const session = await (await open({ plugin: CHECKOUT, model: small, files: sourceFiles(110, 1_300) })).session()
  await session.prompt("Hello.")
  await session.prompt("Read every file.", inBatches(55, 2))
  await session.compact()
  expect((await session.prompt("Go on.", [readFile(0), { text: "Still here." }])).text).toBe("Still here.")
  expect(isExtension(...session.requests().slice(-2))).toBe(true)
})

test("the tail that a compaction keeps stays pruned", async ({ open, rig, skip }) => {
  skip(rig.hostName !== "v1", "OpenCode 2 keeps no messages after a compaction, only shortened text of its own")
  const session = await (
    await open({
      plugin: CHECKOUT,
      files: sourceFiles(2, 4_000),
      dcp: { schedule: "eager" },
      config: { compaction: { tail_turns: 1 } },
    })
  ).session()
  await session.prompt("Read one.", [readFile(0)])
  await session.prompt("Read the other twice.", [readFile(1), readFile(1)])
  await session.compact()
  await session.prompt("Go on.")
  expect([0, 1].map((file) => copiesOf(file, session.lastRequest()))).toEqual([0, 1])
  expect(markersIn(session.lastRequest())).toHaveLength(1)
})

test("a session begun under DCP, several windows long, carries on and fits", async ({ open, rig, skip }) => {
  skip(rig.hostName !== "v1", "DCP runs on OpenCode 1.x only")
  // Like DCP, it has a compress tool and hides old results, so the host sees small requests and never compacts.
  const standIn = `export default { id: "earlier", server: async () => ({
    tool: { compress: { description: "Compress.", args: {}, execute: async () => "Compressed 8 messages." } },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.slice(0, -1).flatMap(({ parts }) => parts)) if (part.state?.output) part.state.output = "gone"
    },
  }) }`
  const project = await open({
    model: small,
    files: { ...sourceFiles(32), ".opencode/entry.js": standIn },
    plugin: "./entry.js",
  })
  const session = await project.session()
  const summary = "The first modules only declare types."
  const compress = {
    calls: [call("compress", { topic: "Modules", content: [{ startId: "m0002", endId: "m0009", summary }] })],
  }
  await session.prompt("Read every file.", inBatches(15, 2).toSpliced(8, 0, compress))
  await project.reconfigure({ plugin: [CHECKOUT] })

  await session.prompt("Go on.", readFiles(30, 32))
  expect(session.requests("compaction").length).toBe(0)
  expect(markersIn(session.lastRequest())).not.toEqual([])
  expect(textOf(session.lastRequest())).toContain(summary)
  // With no plugin, these three requests could not have been larger than the window.
  expect(await netSaving(session)).toBeLessThan((3 * small.context * small.prices.input) / 1e6)
})

test("a history of several windows survives a switch of provider", async ({ open, rig }) => {
  const other = { ...MODELS.claude, context: small.context, output: small.output }
  const project = await open({ plugin: CHECKOUT, model: small, otherModels: [other], files: sourceFiles(50, 5_000) })
  const session = await project.session()
  await session.prompt("Read every file.", readFiles(0, 50))
  await session.prompt("Find the first.", [recall({ query: "retry budget of shard 0" })], { model: other })
  // With no count from the new provider, OpenCode 2 measures the unpruned history.
  expect(session.requests("compaction")).toHaveLength(rig.hostName === "v1" ? 0 : 1)
  expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(0))
})

test("a side question is pruned like the request before it", async ({ open, rig, skip }) => {
  skip(rig.hostName === "v1", "OpenCode 1 has no side questions")
  const project = await open({ plugin: CHECKOUT, files: sourceFiles(1), dcp: { schedule: "eager" } })
  const session = await project.session()
  await session.prompt("Read it twice.", [readFile(0), readFile(0)])
  const before = session.lastRequest()
  await project.api("POST", `/session/${session.id}/generate`, { prompt: "By the way?" })
  expect(session.lastRequest().blocks.at(-1).text).toContain("By the way?")
  expect(isExtension(before, session.lastRequest())).toBe(true)
})

test("a model with no prices and no limits is pruned in a few batches", async ({ open }) => {
  const model = { ...MODELS.uncached, undeclared: ["prices", "limits"] }
  const session = await (await open({ plugin: CHECKOUT, model, files: sourceFiles(2) })).session()
  await session.prompt(
    "Keep watching these.",
    Array.from({ length: 20 }, (_, at) => readFile(at % 2)),
  )
  expect(copiesOf(0, session.lastRequest())).toBeLessThan(6)
  expect(rewrites(session.requests()).length).toBeLessThanOrEqual(8)
})
