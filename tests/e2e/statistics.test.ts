// The figures that we report, against the provider's bill.
import { expect } from "vitest"
import { glob, read } from "../../harness/opencode/calls.ts"
import { chineseText, logText, sourceCode, sourceFiles } from "../../harness/opencode/content.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { debugLog, netSaving } from "../../harness/opencode/traces.ts"
import { compress, readFiles, recall } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { rewrites, totals } from "../../harness/provider/traffic.ts"

const files = sourceFiles(5, 42_000)
const searches = (count) => Array.from({ length: count }, (_, at) => ({ reasoning: "Hm.", calls: [glob(`*.${at}`)] }))

async function play(project, script, model) {
  const session = await project.session()
  await session.prompt("Read the files.", script, { model })
  return session
}

test("the net saving is within 10% of a paired run under each kind of cache, with recalls", async ({
  open,
  annotate,
}) => {
  const [model, ...otherModels] = [MODELS.claude, MODELS.gpt, MODELS.uncached]
  const bare = await open({ model, otherModels, files })
  const project = await open({ model, otherModels, files, plugin: CHECKOUT })
  const recalls = [recall({ ref: "2", lines: "1-100" }), recall({ query: "retry budget" })]
  for (const each of [model, ...otherModels]) {
    const plain = await play(bare, [...readFiles(0, 5), ...searches(6)], each)
    const pruned = await play(project, [...readFiles(0, 5), compress("2-6"), ...recalls, ...searches(6)], each)
    const real = totals(plain.requests()).dollars - totals(pruned.requests()).dollars
    const claimed = await netSaving(pruned)
    await annotate(`${each.cache} cache: $${claimed} claimed, $${real.toFixed(4)} real`)
    expect(Math.abs(claimed / real - 1), each.cache).toBeLessThan(0.1)
  }
})

test("over 45 reads on a model with zero prices, the saving is net of the cache", async ({ open, annotate }) => {
  const model = { ...MODELS.claude, context: 1_000_000, undeclared: ["prices"] }
  const setup = { model, files: sourceFiles(45, 12_000) }
  /** A token read from the cache counts for a tenth, and one written by the model for five. */
  const quotaOf = async (project) => {
    const session = await play(project, readFiles(0, 45))
    const weights = session.requests().map(({ usage: { input, cacheRead, cacheWrite, output, reasoning } }) => {
      return input + cacheWrite + cacheRead / 10 + 5 * (output + reasoning)
    })
    return { session, quota: weights.reduce((total, weight) => total + weight) }
  }
  const [plain, pruned] = [await quotaOf(await open(setup)), await quotaOf(await open({ ...setup, plugin: CHECKOUT }))]
  const { text } = await pruned.session.command("/dcp stats")
  const [, claimed] = /Net saved: (-?\d+)% of quota/.exec(text)
  const real = 100 * (1 - pruned.quota / plain.quota)
  await annotate(`${claimed}% claimed, ${real.toFixed(1)}% real`)
  expect(rewrites(pruned.session.requests()).length).toBeGreaterThan(0)
  expect(Math.abs(claimed - real)).toBeLessThan(3)
})

test("with nothing cut or tidied, the net saving is the cost of our own prompt", async ({ open }) => {
  const project = await open({ files, plugin: CHECKOUT, dcp: { tidy: false } })
  const saving = await netSaving(await play(project, readFiles(0, 2)))
  expect(saving).toBeLessThan(0)
  expect(saving).toBeGreaterThan(-0.003)
})

test("once calibrated, estimates are within 10% of reported usage on code, logs and Chinese", async ({
  open,
  rig,
  annotate,
}) => {
  const kinds = { code: sourceCode, logs: logText, chinese: chineseText }
  const texts = Object.entries(kinds).flatMap(([kind, text]) => [0, 1, 2].map((at) => [`${kind}-${at}.txt`, text(at)]))
  const project = await open({ plugin: CHECKOUT, files: Object.fromEntries(texts), dcp: { debug: true } })
  for (const kind of Object.keys(kinds)) {
    const session = await play(
      project,
      [0, 1, 2].map((at) => ({ calls: [read(`${kind}-${at}.txt`)] })),
    )
    const [, expected] = [...debugLog(rig).matchAll(new RegExp(`session=${session.id} .* size=(\\d+)`, "g"))].at(-1)
    // The estimate starts from the last reported size, so only the growth is its own.
    const [before, last] = session
      .requests()
      .slice(-2)
      .map(({ tokens }) => tokens)
    const error = (expected - before) / (last - before) - 1
    await annotate(`${kind}: ${(100 * error).toFixed(1)}%`)
    expect(rewrites(session.requests())).toEqual([])
    expect(Math.abs(error), kind).toBeLessThan(0.1)
  }
})
