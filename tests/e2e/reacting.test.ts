// A model that fetches again whatever it needs and cannot see, on the real host.
import { expect } from "vitest"
import { test } from "../../harness/opencode/test.ts"
import { generateTask } from "../../harness/workloads/generate.ts"
import { NAMED_TASKS } from "../../harness/workloads/named-tasks.ts"
import { playOnHost } from "../../harness/workloads/real-host.ts"
import { simulate } from "../../harness/workloads/simulate.ts"
import { describeTask } from "../../harness/workloads/task.ts"

/** Where the plugin can save nothing, it still adds its own prompt to every request. */
const OWN_PROMPT_SHARE = 0.03

/** With no plugin and with it. A loop is stopped at `stepCap`. */
async function playBoth(name, { open, rig, skip }, stepCap = undefined) {
  const { hosts, settings, on } = NAMED_TASKS[name]
  skip(!hosts.includes(rig.hostName), "The task is sized for the other host")
  const task = on(rig.hostName)
  const [alone, pruned] = await Promise.all([
    playOnHost(open, task),
    playOnHost(open, task, { plugin: settings, stepCap }),
  ])
  expect(alone.failure).toBeUndefined()
  expect(pruned.failure).toBeUndefined()
  return { alone, pruned, cost: pruned.dollars / alone.dollars }
}

test.for([
  { name: "twoFilesInView", steps: 3 },
  { name: "sevenFilesInView", steps: 8 },
  { name: "twelveFilesInView", steps: 3 },
])("$name takes $steps requests, as with no plugin", async ({ name, steps }, { open, rig, skip }) => {
  const { alone, pruned } = await playBoth(name, { open, rig, skip }, 2 * steps)
  expect([alone.steps, pruned.steps]).toEqual([steps, steps])
})

test.for(["longFindings", "manyReports"])(
  "where %s fill the window, the host compacts and the plugin costs no more",
  async (name, { open, rig, skip }) => {
    const { pruned, cost } = await playBoth(name, { open, rig, skip })
    expect(pruned.compactions).toBeGreaterThan(0)
    expect(cost).toBeLessThan(1 + OWN_PROMPT_SHARE)
  },
)

test("reading many files and then editing most is no dearer, and the saving shown is true", async ({
  open,
  rig,
  skip,
}) => {
  const { alone, pruned, cost } = await playBoth("readThenEdit", { open, rig, skip })
  expect.soft(cost).toBeLessThan(1 + OWN_PROMPT_SHARE)
  expect(Math.abs(pruned.claimedSaving / alone.dollars - (1 - cost))).toBeLessThan(0.05)
})

test("turnProtection in a small window is no dearer than no plugin", async ({ open, rig, skip }) => {
  const { cost } = await playBoth("turnProtection", { open, rig, skip })
  expect(cost).toBeLessThan(1 + OWN_PROMPT_SHARE)
})

// Short tasks that the host compacts, under different kinds of cache.
test.for([
  { host: "v1", seed: 98 },
  { host: "v1", seed: 119 },
  { host: "v1", seed: 121 },
  { host: "v2", seed: 48 },
  { host: "v2", seed: 84 },
  { host: "v2", seed: 169 },
])(
  "the simulated $host plays task $seed as the real one does",
  async ({ host, seed }, { open, rig, skip, annotate }) => {
    skip(rig.hostName !== host)
    const task = generateTask(seed)
    const [simulated, real] = [await simulate(task), await playOnHost(open, task)]
    await annotate(
      `${describeTask(task)}: $${simulated.dollars.toFixed(3)} simulated, $${real.dollars.toFixed(3)} real`,
    )
    expect(task.host).toBe(host)
    expect(real.finished).toBe(true)
    expect(real.compactions).toBeGreaterThan(0)
    expect(simulated.compactions).toBe(real.compactions)
    // The length of the project's path, which is in results, can move a compaction by a step.
    expect(Math.abs(simulated.steps - real.steps)).toBeLessThanOrEqual(2)
    expect(Math.abs(simulated.dollars / real.dollars - 1)).toBeLessThan(0.05)
  },
)
