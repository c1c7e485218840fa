// What the host lists and does decides the price of a commit.
import { expect } from "vitest"
import { sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { readFile, readFiles } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { textOf } from "../../harness/provider/traffic.ts"

const doctorOf = async (project) => {
  const session = await project.session()
  await session.prompt("Hello.")
  return (await session.command("/dcp doctor")).text
}

test("a gateway's fee for storing a cache is not taken for the price of a write", async ({ open }) => {
  const model = { ...MODELS.gemini, prices: { input: 0.825, output: 5, cacheRead: 0.0825, cacheWrite: 0.042 } }
  expect(await doctorOf(await open({ plugin: CHECKOUT, model }))).toContain("$0.0825 cache read, $0.825 cache write")
})

test("an unpriced model on loopback is local, and a file of DCP 2 applies", async ({ open }) => {
  const model = { ...MODELS.compatible, id: "qwen3", undeclared: ["prices"] }
  const dcp = { tools: { compress: { permission: "ask" }, prune: { permission: "allow" } } }
  const text = await doctorOf(await open({ plugin: CHECKOUT, model, dcp }))
  for (const line of ["it is a local server", "Pruning: on", 'compress.permission: "ask"']) expect(text).toContain(line)
})

test("a cache that OpenCode 2 keeps warm is not rewritten after a pause", async ({ open, rig, skip }) => {
  skip(rig.hostName === "v1", "OpenCode 1 sends no keep-alives")
  const project = await open({
    plugin: CHECKOUT,
    files: sourceFiles(6),
    // The cache is taken to last six seconds, and seven keep-alives take longer than that.
    dcp: { tidy: false, models: { "*": { cacheMinutes: 0.1 } } },
    config: { warming: { interval: "1 second" } },
  })
  const session = await project.session()
  await session.prompt("Read.", [...readFiles(0, 6), readFile(0), { text: "Done." }])
  const sent = session.requests().length
  await until(() => session.requests().length >= sent + 7)
  await session.prompt("Back.")
  expect((await session.command("/dcp stats")).text).toMatch(/Waiting: [1-9]/)
  expect(textOf(session.lastRequest())).not.toContain("[pruned")
})
