// Plays generated tasks with and without the plugin, and prints what the plugin does to their cost and their steps.
//
//   npx tsx bench/workloads.ts [count] [seed] [settings as JSON]
//
// With a count of 0 it plays only the named tasks. Under `subagents.prune` every task is played in a sub-agent.

import { generateTask, KINDS, seedsOf } from "../harness/workloads/generate.ts"
import { NAMED_TASKS } from "../harness/workloads/named-tasks.ts"
import { allowedSteps, claimError, type Outcome } from "../harness/workloads/outcome.ts"
import { simulatePair } from "../harness/workloads/simulate.ts"
import { describeTask } from "../harness/workloads/task.ts"

const WORST_LISTED = 8

type Played = { name: string; groups: string[]; description: string; alone: Outcome; pruned: Outcome }

const ratio = ({ alone, pruned }: Played, figure: "dollars" | "steps" | "sentTokens"): number =>
  pruned[figure] / alone[figure]

const fails = ({ alone, pruned }: Played): boolean => !pruned.finished || pruned.steps > allowedSteps(alone)

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length

function printRow(name: string, cells: readonly (string | number)[]): void {
  console.log(name.padEnd(20) + cells.map((cell) => `${cell}`.padStart(12)).join(""))
}

function printGroup(name: string, played: readonly Played[]): void {
  if (played.length === 0) return
  const costs = played.map((each) => ratio(each, "dollars"))
  const steps = played.map((each) => ratio(each, "steps"))
  const sent = played.map((each) => ratio(each, "sentTokens"))
  const ratios = [mean(costs), Math.max(...costs), mean(steps), Math.max(...steps), mean(sent)]
  printRow(name, [played.length, played.filter(fails).length, ...ratios.map((each) => each.toFixed(2))])
}

function printTask(played: Played): void {
  const { name, description, alone, pruned } = played
  const figures = (["steps", "compactions", "refetches"] as const).map((key) => `${key} ${alone[key]} → ${pruned[key]}`)
  const cost = `cost ${ratio(played, "dollars").toFixed(2)}`
  const saved = `saved $${(alone.dollars - pruned.dollars).toFixed(2)}, claims $${pruned.claimedSaving?.toFixed(2)}`
  const failure = pruned.failure ? `; ${pruned.failure}` : ""
  console.log(
    `${name}: ${description}: ${cost}, ${figures.join(", ")}, ${pruned.rewrites} rewrites, ${saved}${failure}`,
  )
}

const [count = "160", batch = "1", settings = "{}"] = process.argv.slice(2)
const plugin = JSON.parse(settings)
const asChild = Boolean(plugin.subagents?.prune)
const played: Played[] = []
for (const seed of seedsOf(Number(batch), Number(count))) {
  const task = generateTask(seed)
  const { alone, pruned } = await simulatePair(task, { plugin, asChild })
  const groups = [task.kind, task.host, task.model.id]
  if (pruned) played.push({ name: `seed ${seed}`, groups, description: describeTask(task), alone, pruned })
}

console.log(`Reacting workloads against no plugin: the ${played.length} of ${count} tasks that finish without it`)
printRow("", ["tasks", "failed", "mean cost", "worst cost", "mean steps", "worst steps", "mean sent"])
printGroup("all", played)
const others = [1, 2].flatMap((at) => played.map(({ groups }) => groups[at] ?? "").sort())
for (const group of new Set([...KINDS, ...others])) {
  const members = played.filter(({ groups }) => groups.includes(group))
  printGroup(group, members)
}
const errors = played.map(({ alone, pruned }) => claimError(alone, pruned)).sort((a, b) => a - b)
console.log("\nPoints by which /dcp stats overstates the saving:")
printRow("", ["least", "5%", "median", "95%", "most", "over 10"])
const quantiles = [0, 0.05, 0.5, 0.95, 1].map(
  (share) => errors[Math.round(share * (errors.length - 1))]?.toFixed(1) ?? "",
)
printRow("all", [...quantiles, errors.filter((error) => Math.abs(error) > 10).length])

console.log("\nThe worst tasks:")
const badness = (each: Played): number => ratio(each, "dollars") + (fails(each) ? 1000 : 0)
for (const each of played.toSorted((a, b) => badness(b) - badness(a)).slice(0, WORST_LISTED)) printTask(each)

console.log("\nThe named tasks:")
for (const [name, named] of Object.entries(NAMED_TASKS)) {
  for (const task of named.hosts.map(named.on)) {
    const { alone, pruned } = await simulatePair(task, { plugin: { ...plugin, ...named.settings }, asChild })
    if (pruned) printTask({ name, groups: [], description: `on ${task.host}`, alone, pruned })
  }
}
