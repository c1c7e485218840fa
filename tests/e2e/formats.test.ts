// Pruned requests are valid in every provider's wire format.
import { describe, expect } from "vitest"
import { grep, patch, read, shell, write } from "../../harness/opencode/calls.ts"
import { sourceCode, sourceFiles, sourcePath } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { copiesOf, markersIn, PNG, readFile, readFiles } from "../../harness/opencode/work.ts"
import { EACH_FORMAT, MODELS } from "../../harness/provider/models.ts"
import { newestResults, reasoningPutBack, rewrites, textOf } from "../../harness/provider/traffic.ts"

const files = { ...sourceFiles(20, 5_000), "logo.png": PNG }
const eager = { plugin: CHECKOUT, files, dcp: { schedule: "eager" } }
const REMARK = "I will look at both."
const FINDING = `Here is what the modules declare.\n${sourceCode(90, 1_200)}`

const repeated = (call) => ({ ...call, id: "call_0" })
const create = ({ id }, path, text) =>
  id.startsWith("gpt-")
    ? patch(`*** Begin Patch\n*** Add File: ${path}\n${text.replace(/^/gm, "+")}\n*** End Patch`)
    : write(path, text)

const everyKindOfStep = (model) => [
  { reasoning: ["First the one.", "Then the other."], text: REMARK, calls: [0, 1].map((at) => read(sourcePath(at))) },
  { reasoning: "", calls: [repeated(read(sourcePath(2)))] },
  { reasoning: "A picture.", calls: [repeated(read("logo.png")), read("missing.ts")] },
  { reasoning: "Write it.", calls: [create(model, "new.ts", sourceCode(91, 4_000))] },
  { calls: [create(model, "logo.png/impossible.ts", sourceCode(92, 4_000)), grep("retry budget")] },
  { reasoning: "Worth saying.", text: FINDING, calls: [repeated(shell(`cat ${sourcePath(3)}; exit 3`))] },
  { reasoning: "Again.", calls: [read("new.ts"), read(sourcePath(1))] },
]

describe.for(EACH_FORMAT)("the $format format", (base) => {
  test("accepts every request while all kinds of steps are cut", async ({ open }) => {
    const model = { ...base, context: 31_900, output: 2_000 }
    const session = await (await open({ ...eager, model })).session()
    await session.prompt("Study the modules.", [...everyKindOfStep(model), { reasoning: "So.", text: "Studied." }])
    await session.prompt("Read the rest.", [
      ...readFiles(4, 20).map((step) => ({ ...step, reasoning: "Next." })),
      { calls: [repeated(read(sourcePath(2)))] },
    ])

    const last = session.lastRequest()
    expect(session.requests("compaction")).toEqual([])
    expect(rewrites(session.requests()).length).toBeGreaterThan(1)
    expect(copiesOf(0, last)).toBe(0)
    expect(last.blocks.filter(({ kind }) => kind === "media")).toEqual([])
    expect(markersIn(last).join()).toMatch(new RegExp(`#2a read (${sourcePath(0)}|\\(this call\\))`))
    expect(newestResults(last)[0]).toContain(files[sourcePath(2)].split("\n")[0])

    const said = last.blocks.filter(({ role, kind }) => role === "assistant" && kind === "text").map(({ text }) => text)
    expect(said).toContain("Studied.")
    expect([REMARK, FINDING, "Studied."]).toEqual(expect.arrayContaining(said))
    expect(JSON.stringify(await session.messages())).not.toContain("[pruned")
  })
})

test("cuts carry over a switch of model, in every format", async ({ open }) => {
  const [model, ...otherModels] = EACH_FORMAT.toSorted(
    (a, b) => Number(b.alwaysReasons ?? 0) - Number(a.alwaysReasons ?? 0),
  )
  const session = await (await open({ ...eager, model, otherModels })).session()
  for (const [at, next] of [model, ...otherModels].entries()) {
    const twice = [readFile(at), readFile(at)].map((step) => ({ ...step, reasoning: "Look." }))
    await session.prompt("Read it twice.", twice, { model: next })
    expect(session.lastRequest().model).toBe(next.id)
    for (let file = 0; file <= at; file++) expect(copiesOf(file, session.lastRequest())).toBeLessThan(2)
  }
  expect(markersIn(session.lastRequest())).not.toEqual([])
})

test.for([MODELS.boundClaude, MODELS.boundGpt])(
  "$id, which binds its thinking, is cut only when a turn starts or the window fills",
  async (base, { open }) => {
    const session = await (await open({ ...eager, model: { ...base, context: 31_900, output: 2_000 } })).session()
    await session.prompt("Read it twice.", [readFile(0), readFile(0), readFile(1)])
    expect(rewrites(session.requests())).toEqual([])

    await session.prompt("Go on.", [readFile(2)])
    expect(rewrites(session.requests()).map(({ blocks }) => blocks.at(-1).text)).toEqual(["Go on."])
    expect(copiesOf(0, session.lastRequest())).toBe(1)
    expect(textOf(session.lastRequest(), "reasoning")).not.toBe("")

    await session.prompt("Read the rest.", readFiles(3, 20))
    expect(rewrites(session.requests()).at(-1).blocks.at(-1).kind).toBe("result")
    expect(session.requests("compaction")).toEqual([])
    expect(session.requests().flatMap(({ unbound }) => unbound)).toEqual([])
    expect(reasoningPutBack(session.requests())).toEqual([])
  },
)
