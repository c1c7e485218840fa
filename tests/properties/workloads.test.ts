// Generated tasks for a model that fetches again whatever it needs and cannot see, on a simulated host.
import fc from "fast-check"
import { expect, test } from "vitest"
import { generateTask, KINDS, PRICED_MODELS, seedsOf } from "../../harness/workloads/generate.ts"
import { allowedSteps } from "../../harness/workloads/outcome.ts"
import { simulate, simulatePair } from "../../harness/workloads/simulate.ts"
import { describeTask } from "../../harness/workloads/task.ts"
import { runs, timeout } from "./runs.ts"

const seeds = fc.noShrink(fc.noBias(fc.nat()))

test.for([
  { where: "a primary session", count: 60, options: {} },
  { where: "a pruned sub-agent", count: 15, options: { asChild: true, plugin: { subagents: { prune: true } } } },
])(
  "in $where, whatever finishes with no plugin finishes with it, in at most 1.5 times the steps plus one",
  {
    timeout,
  },
  async ({ count, options }) => {
    const keepsUp = async (seed) => {
      const task = generateTask(seed)
      const { alone, pruned } = await simulatePair(task, options)
      fc.pre(pruned !== undefined)
      expect(pruned.failure, describeTask(task)).toBeUndefined()
      expect(pruned.steps, describeTask(task)).toBeLessThanOrEqual(allowedSteps(alone))
    }
    await fc.assert(fc.asyncProperty(seeds, keepsUp), runs(count))
  },
)

test("by default a sub-agent's task goes exactly as it does with no plugin", { timeout }, async () => {
  const isUntouched = async (seed) => {
    const task = generateTask(seed)
    const alone = await simulate(task, { asChild: true })
    const beside = await simulate(task, { asChild: true, plugin: {} })
    expect(beside, describeTask(task)).toEqual({ ...alone, claimedSaving: 0 })
  }
  await fc.assert(fc.asyncProperty(seeds, isUntouched), runs(4))
})

test("the generator reaches every kind, price and window, and compactions on both hosts", { timeout }, async () => {
  const tasks = seedsOf(0, 40).map(generateTask)
  const finished = []
  for (const task of tasks) {
    const outcome = await simulate(task)
    if (outcome.finished) finished.push({ ...task, ...outcome })
  }
  const valuesOf = (pick, among = finished) => new Set(among.map(pick))
  expect(finished.length).toBeGreaterThan(0.85 * tasks.length)
  expect(valuesOf(({ kind }) => kind)).toEqual(new Set(KINDS))
  expect(valuesOf(({ model }) => model.id).size).toBe(Object.keys(PRICED_MODELS).length)
  expect([...valuesOf(({ model }) => model.context)]).toEqual(expect.arrayContaining([32_768, 200_000, 1_000_000]))
  expect(valuesOf(({ habits }) => habits.parallelCalls > 1).size).toBe(2)
  const fetchedAgain = finished.filter(({ compactions, refetches }) => compactions > 0 && refetches > 0)
  expect(valuesOf(({ host }) => host, fetchedAgain)).toEqual(new Set(["v1", "v2"]))
})
