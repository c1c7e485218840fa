// `recall`, `compress` and the guard against markers, as a model uses them.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { edit, read, shell, write } from "../../harness/opencode/calls.ts"
import { logText, plantedLine, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { compress, copiesOf, markersIn, PNG, readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { isExtension, newestResults, rewrites, textOf } from "../../harness/provider/traffic.ts"

const files = { ...sourceFiles(8, 8_000), "app.log": logText(1, 45_000), "logo.png": PNG }
const mediaIn = (request) => request.blocks.filter(({ kind }) => kind === "media")

async function answerTo(session, step) {
  await session.prompt("Go on.", [step])
  return newestResults(session.lastRequest())[0]
}

test("recall returns what was cut: whole, by lines, in pages, as an image and behind a compaction", async ({
  open,
}) => {
  const model = { ...MODELS.claude, context: 80_000 }
  const session = await (
    await open({ plugin: CHECKOUT, model, files, config: { compaction: { tail_turns: 1 } } })
  ).session()
  await session.prompt("Look.", [
    readFile(0),
    { calls: [shell("cat app.log")] },
    { calls: [read("logo.png")] },
    compress("2-4"),
  ])
  const image = mediaIn(session.requests()[3])
  expect(image).toHaveLength(1)
  expect(copiesOf(0, session.lastRequest())).toBe(0)
  expect(mediaIn(session.lastRequest())).toEqual([])
  const [source, log] = (await session.calls()).map(({ output }) => output)

  expect(await answerTo(session, recall({ ref: "#2" }))).toContain(source)

  const lines = await answerTo(session, recall({ ref: 3, lines: "10-11" }))
  expect(lines.split("\n").slice(1)).toEqual(log.split("\n").slice(9, 11))

  const pages = [await answerTo(session, recall({ ref: "3" }))]
  const count = Number(/Page 1 of (\d+)/.exec(pages[0])[1])
  for (let page = 2; page <= count; page++) pages.push(await answerTo(session, recall({ ref: "3", page })))
  expect(pages.flatMap((page) => page.split("\n").slice(1)).filter(Boolean)).toEqual(log.split("\n").filter(Boolean))

  await answerTo(session, recall({ ref: "4" }))
  expect(mediaIn(session.lastRequest()).map(({ text }) => text)).toEqual([image[0].text])

  expect(await answerTo(session, recall({ ref: "999" }))).toMatch(/999.*query/s)

  await session.compact()
  expect(await answerTo(session, recall({ query: "retry budget of shard 0" }))).toContain(plantedLine(0))
  expect(await answerTo(session, recall({ ref: "2" }))).toContain(source)
})

test("a marker of the session is never written to a file, but talk of markers is", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, files, dcp: { schedule: "eager" } })
  const session = await project.session()
  await session.prompt("Read it twice.", [readFile(0), readFile(0)])
  const [marker] = markersIn(session.lastRequest())
  const talk = "A marker looks like [pruned abc #12].\n"
  await session.prompt("Write.", [
    { calls: [write("copy.ts", marker), edit(sourcePath(1), plantedLine(1), marker), write("notes.md", talk)] },
  ])

  expect(newestResults(session.lastRequest()).slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining("recall")))
  expect(existsSync(join(project.directory, "copy.ts"))).toBe(false)
  expect(readFileSync(join(project.directory, sourcePath(1)), "utf8")).toBe(files[sourcePath(1)])
  expect(readFileSync(join(project.directory, "notes.md"), "utf8")).toBe(talk)
})

test("a reminder stays as sent, and the summary that follows replaces its calls", async ({ open }) => {
  const dcp = { compress: { maxContextLimit: 15_000 }, strategies: { stale: { enabled: false } } }
  const session = await (await open({ plugin: CHECKOUT, files, dcp })).session()
  await session.prompt("Read.", readFiles(0, 7))
  expect(markersIn(session.lastRequest())).toEqual([expect.stringContaining("compress")])
  expect(rewrites(session.requests())).toEqual([])
  expect(JSON.stringify(await session.messages())).not.toContain("[pruned")

  const before = session.lastRequest()
  expect(await answerTo(session, compress("2", files[sourcePath(1)]))).toMatch(/too little/)
  expect(isExtension(before, session.lastRequest())).toBe(true)

  const summary = "The first five modules only declare types."
  await answerTo(session, compress("2-6", summary))
  const last = session.lastRequest()
  expect([0, 4, 5].map((file) => copiesOf(file, last))).toEqual([0, 0, 1])
  expect(last.blocks.filter(({ text }) => text.includes(summary))).toMatchObject([{ role: "assistant", kind: "call" }])
  expect(textOf(last, "text")).not.toContain("[pruned")
  expect(await answerTo(session, recall({ ref: "3" }))).toContain(plantedLine(1))
})
