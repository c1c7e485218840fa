// The saving that the plugin reports, against a paired run of a model that fetches again whatever it cannot see.
import { expect, test } from "vitest"
import { generateTask, seedsOf } from "../../harness/workloads/generate.ts"
import { NAMED_TASKS } from "../../harness/workloads/named-tasks.ts"
import { claimError } from "../../harness/workloads/outcome.ts"
import { simulatePair } from "../../harness/workloads/simulate.ts"
import { describeTask } from "../../harness/workloads/task.ts"
import { runs, timeout } from "./runs.ts"

// A compaction falls on one step or the next by a few tokens, and what the model would then have missed does not show
// in the real run. So where the host compacts, the bound holds for most tasks and not for each.
test("the saving is within 10 points wherever the work fits well, and in nine of ten tasks in all", {
  timeout,
}, async () => {
  const { seed, numRuns } = runs(48)
  const errors = []
  for (const task of seedsOf(seed + 1, numRuns).map(generateTask)) {
    const { alone, pruned } = await simulatePair(task)
    if (!pruned) continue
    const error = Math.abs(claimError(alone, pruned))
    const fitsWell = alone.compactions === 0 && alone.peakContext < 0.7 * task.model.context
    if (fitsWell) expect.soft(error, describeTask(task)).toBeLessThan(10)
    errors.push(error)
  }
  errors.sort((a, b) => a - b)
  expect(errors[Math.floor(0.5 * errors.length)]).toBeLessThan(3)
  expect(errors[Math.floor(0.9 * errors.length)]).toBeLessThan(10)
})

const named = Object.entries(NAMED_TASKS).flatMap(([name, { hosts }]) => hosts.map((host) => [name, host]))

test.for(named)("the saving on %s in %s is within 10 points", { timeout }, async ([name, host]) => {
  const { on, settings } = NAMED_TASKS[name]
  const { alone, pruned } = await simulatePair(on(host), { plugin: settings })
  expect(Math.abs(claimError(alone, pruned))).toBeLessThan(10)
})
