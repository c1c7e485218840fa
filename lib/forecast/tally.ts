// The figures of replayed requests, with no plugin and with it, and how they add up.

import type { Calibration } from "../billing/calibration.ts"
import type { SimulatedRequest } from "../billing/simulated-provider.ts"
import type { Edits } from "../pruning/edits.ts"
import type { Action } from "../transcript/message.ts"

/** What the tokens of a request are spent on. */
export const USES = ["fixed", "plugin", "messages", "reasoning", "reads", "edits", "shell", "search", "other"] as const

export type Use = (typeof USES)[number]

export type Tally = {
  /** Requests for a step. Of these, `fetches` only fetched something again. */
  requests: number
  fetches: number
  compactions: number
  /** Prompt tokens of those requests: in all, those not read from the cache, and of the largest. */
  sent: number
  uncached: number
  largest: number
  /** The whole bill, and the part of it that is for the recorded replies. Dollars, or else tokens of plain input. */
  cost: number
  replyCost: number
  /** `sent`, by what it was spent on. */
  uses: Record<Use, number>
}

export type Comparison = { plain: Tally; pruned: Tally }

const byUse = (tokens: (use: Use) => number): Tally["uses"] =>
  Object.fromEntries(USES.map((use) => [use, tokens(use)])) as Tally["uses"]

export const emptyTally = (): Tally => ({
  requests: 0,
  fetches: 0,
  compactions: 0,
  sent: 0,
  uncached: 0,
  largest: 0,
  cost: 0,
  replyCost: 0,
  uses: byUse(() => 0),
})

const USE_OF: Partial<Record<Action["kind"], Use>> = {
  read: "reads",
  write: "edits",
  edit: "edits",
  shell: "shell",
  list: "search",
}

/** Adds a request's tokens to what they were spent on. The calls of one step all count as its first. */
export function countUses(
  { uses }: Tally,
  request: SimulatedRequest & { edits: Edits },
  calibration: Calibration,
): void {
  const { steps, edits, stepTokens, ownTokens } = request
  const { overhead, scale } = calibration
  uses.fixed += overhead
  uses.plugin += scale * ownTokens
  steps.forEach(({ facts }, at) => {
    const edit = edits[at]
    if (edit === "drop") return
    const reasoning = edit?.dropReasoning ? 0 : facts.reasoningTokens
    uses.reasoning += scale * reasoning
    uses.messages += scale * facts.textTokens
    const use = USE_OF[facts.calls[0]?.kind ?? "other"] ?? "other"
    uses[use] += scale * ((stepTokens[at] ?? 0) - reasoning - facts.textTokens)
  })
}

const addTallies = (a: Tally, b: Tally): Tally => ({
  requests: a.requests + b.requests,
  fetches: a.fetches + b.fetches,
  compactions: a.compactions + b.compactions,
  sent: a.sent + b.sent,
  uncached: a.uncached + b.uncached,
  largest: Math.max(a.largest, b.largest),
  cost: a.cost + b.cost,
  replyCost: a.replyCost + b.replyCost,
  uses: byUse((use) => a.uses[use] + b.uses[use]),
})

export const totalOf = (comparisons: readonly Comparison[]): Comparison => ({
  plain: comparisons.map(({ plain }) => plain).reduce(addTallies, emptyTally()),
  pruned: comparisons.map(({ pruned }) => pruned).reduce(addTallies, emptyTally()),
})

/** The share of the bill that the plugin saves. Negative for a loss. */
export const savedShare = ({ plain, pruned }: Comparison): number => (plain.cost > 0 ? 1 - pruned.cost / plain.cost : 0)

/** The mean size of a request. */
export const typicalContext = ({ sent, requests }: Tally): number => sent / Math.max(1, requests)
