// Providers that refuse what the host's listing of their model gave no reason to avoid.
import { expect } from "vitest"
import { read } from "../../harness/opencode/calls.ts"
import { sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { PNG, readFile, readFiles } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"

const DONE = { text: "Done." }
const refused = (session) => session.requests().filter(({ refusal }) => refusal)
const imagesIn = ({ blocks }) => blocks.filter(({ kind }) => kind === "media").length

/** Plays a script to its end. OpenCode 1 ends the turn on a refusal, so there the user has to prompt once more. */
async function finish(session, rig, script) {
  let answer = await session.prompt("Work.", [...script, DONE])
  if (rig.hostName === "v1" && refused(session).length > 0) answer = await session.prompt("Go on.")
  expect(answer.text).toBe(DONE.text)
}

function screenshots(count, png = PNG) {
  const names = Array.from({ length: count }, (_, at) => `shot-${at}.png`)
  return {
    files: Object.fromEntries(names.map((name) => [name, png])),
    script: names.map((name) => ({ calls: [read(name)] })),
  }
}

// What is learnt outlives a project, so each test has a model of its own.
const binding = (id) => ({ ...MODELS.claude, id, bindsThinking: true, alwaysReasons: true })
const rereads = [0, 1, 0, 1, 2].map(readFile)
const editing = { plugin: CHECKOUT, dcp: { schedule: "eager" }, files: sourceFiles(3) }

test("an alias of the newest Claude is never sent edited thinking", async ({ open, rig }) => {
  const session = await (await open({ ...editing, model: binding("claude-opus-latest") })).session()
  await finish(session, rig, rereads)
  await session.prompt("And now?", [readFile(2), DONE])
  expect(session.lastRequest().raw).toContain("[pruned")
})

test("a model that binds its thinking under any name refuses once, and no later session", async ({ open, rig }) => {
  const project = await open({ ...editing, model: binding("house-model"), tolerate: ["unbound-thinking"] })
  const [first, second] = [await project.session(), await project.session()]
  await finish(first, rig, rereads)
  expect(refused(first)).toHaveLength(1)
  await project.unload()
  await finish(second, rig, rereads)
  expect(refused(second)).toEqual([])
  expect((await second.command("/dcp doctor")).text).toContain("Learnt from the provider: reasoning is refused")
})

test.for([
  { model: { ...MODELS.compatible, id: "states-its-window" }, auto: false },
  { model: { ...MODELS.gpt, id: "gpt-5-names-no-figure" }, auto: false },
  { model: { ...MODELS.compatible, id: "compacted-on-overflow" }, auto: true },
])("an undeclared window is learnt from one refusal: $model.id", async ({ model, auto }, { open, rig }) => {
  const project = await open({
    plugin: CHECKOUT,
    model: { ...model, context: 50_000, undeclared: ["limits"] },
    files: sourceFiles(14, 30_000),
    config: { compaction: { auto } },
    tolerate: ["context-overflow"],
  })
  const session = await project.session()
  await finish(session, rig, readFiles(0, 14))
  expect(refused(session)).toHaveLength(1)
  expect(session.requests("compaction")).toHaveLength(auto && rig.hostName === "v1" ? 1 : 0)
  expect((await session.command("/dcp doctor")).text).toContain("Learnt from the provider: the window holds at most")
})

test("old images go before a gateway's usual limit is reached", async ({ open, rig }) => {
  const { files, script } = screenshots(60)
  const model = { ...MODELS.claude, id: "claude-sonnet-4-6", context: 1_000_000, mostImages: 50 }
  const session = await (await open({ plugin: CHECKOUT, model, files })).session()
  const inTens = [0, 10, 20, 30, 40, 50].map((at) => ({
    calls: script.slice(at, at + 10).flatMap(({ calls }) => calls),
  }))
  await finish(session, rig, inTens)
  expect(session.requests().map(imagesIn)).toEqual([0, 10, 20, 30, 40, 50, 25])
})

test("a lower limit on images is learnt from one refusal", async ({ open, rig }) => {
  const { files, script } = screenshots(9)
  const model = { ...MODELS.compatible, id: "four-images", mostImages: 4 }
  const session = await (await open({ plugin: CHECKOUT, model, files, tolerate: ["too-many-images"] })).session()
  await finish(session, rig, script)
  expect(refused(session).map(imagesIn)).toEqual([5])
})

test("a limit on bytes is learnt from one refusal", async ({ open, rig }) => {
  const { files, script } = screenshots(8, Buffer.concat([PNG, Buffer.alloc(200_000)]))
  const model = { ...MODELS.claude, id: "claude-behind-a-proxy", mostBytes: 1_000_000 }
  const config = { compaction: { auto: false } }
  const session = await (await open({ plugin: CHECKOUT, model, files, config, tolerate: ["too-many-bytes"] })).session()
  await finish(session, rig, script)
  expect(refused(session)).toHaveLength(1)
})

test("a refusal that no cut can cure reaches the user, and is not retried", async ({ open }) => {
  const model = { ...MODELS.compatible, id: "tiny-window", context: 20_000, undeclared: ["limits"] }
  const config = { compaction: { auto: false } }
  const session = await (await open({ plugin: CHECKOUT, model, config, tolerate: ["context-overflow"] })).session()
  const answer = await session.prompt("A long paste. ".repeat(10_000), [DONE])
  expect(JSON.stringify(answer.error)).toContain("maximum context length")
  expect(session.requests()).toHaveLength(1)
})
