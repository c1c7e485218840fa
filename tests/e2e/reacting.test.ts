// A model that fetches again whatever it needs and cannot see, on the real host.
import { expect } from "vitest"
import { test } from "../../harness/opencode/test.ts"
import { generateTask } from "../../harness/workloads/generate.ts"
import { playOnHost } from "../../harness/workloads/real-host.ts"
import { simulate } from "../../harness/workloads/simulate.ts"
import { describeTask } from "../../harness/workloads/task.ts"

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
