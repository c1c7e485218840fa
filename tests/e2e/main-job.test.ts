// A long session sends less, costs less and loses nothing.
import { expect } from "vitest"
import { task } from "../../harness/opencode/calls.ts"
import { plantedLine, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { netSaving } from "../../harness/opencode/traces.ts"
import { until } from "../../harness/opencode/until.ts"
import { readFile, readFiles, recall } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { newestResults, systemOf, textOf, totals } from "../../harness/provider/traffic.ts"

const FILES = 80
const files = sourceFiles(FILES)
const model = { ...MODELS.claude, context: 1_000_000 }

async function play(project, script) {
  const session = await project.session()
  await session.prompt("Read every file", script)
  return session
}

test("80 reads send under 75% with at most eight rewrites, and nothing is lost", async ({ open }) => {
  const plain = await play(await open({ files, model }), readFiles(0, FILES))
  const project = await open({ plugin: CHECKOUT, files, model })
  const session = await play(project, readFiles(0, FILES))

  const [without, pruned] = [totals(plain.requests()), totals(session.requests())]
  expect(pruned.bytes / without.bytes).toBeLessThan(0.75)
  expect(pruned.dollars).toBeLessThan(without.dollars)
  expect(pruned.rewrites).toBeLessThanOrEqual(8)
  expect(textOf(session.lastRequest())).not.toContain(plantedLine(1))

  const stored = (await session.calls()).map(({ output }) => output)
  expect(stored).toEqual(Array.from({ length: FILES }, (_, at) => expect.stringContaining(plantedLine(at))))
  // Each result is first sent whole. Tidying takes only most of its line numbers.
  const unnumbered = (text) => text.replace(/^\d+: /gm, "")
  expect(session.requests().flatMap(newestResults).map(unnumbered)).toEqual(stored.map(unnumbered))
  await until(async () => (await project.toasts()).length >= pruned.rewrites)
  // A notice that was a message would be what an undo lands on.
  expect(await project.toasts()).toHaveLength(pruned.rewrites)
  expect((await session.messages()).filter(({ role }) => role === "user")).toMatchObject([{ notes: [] }])
  expect(Math.abs((await netSaving(session)) / (without.dollars - pruned.dollars) - 1)).toBeLessThan(0.1)

  await session.prompt("Find it", [recall({ query: plantedLine(1) })])
  expect(newestResults(session.lastRequest())[0]).toContain(plantedLine(1))
})

test("60 steps with a repeated read every fifth cost no more than with no plugin", async ({ open }) => {
  const options = { files: sourceFiles(60, 6_000), model: MODELS.compatible }
  const script = Array.from({ length: 60 }, (_, at) => readFile(at % 5 === 4 ? at - 3 : at))
  const plain = await play(await open(options), script)
  const pruned = await play(await open({ ...options, plugin: CHECKOUT }), script)
  expect(totals(pruned.requests()).dollars).toBeLessThanOrEqual(totals(plain.requests()).dollars)
})

test("a sub-agent that makes the same reads is left alone", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, files, model })
  const session = await project.session()
  session.scriptChildren(readFiles(0, FILES))
  await session.prompt("Delegate", [{ calls: [task("Read every file")] }])

  const [child] = await session.children()
  const last = child.lastRequest()
  expect(child.requests()).toHaveLength(FILES + 1)
  expect(totals(child.requests()).rewrites).toBe(0)
  expect(textOf(last)).toContain(plantedLine(0))
  expect(systemOf(last)).not.toContain("[pruned")
  expect(last.raw).not.toMatch(/"name":"(recall|compress)"/)
  expect(systemOf(session.lastRequest())).toContain("[pruned")
  expect(session.lastRequest().raw).toContain('"name":"recall"')
})
