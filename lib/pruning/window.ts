// Keeps a request clear of the size at which the host compacts, cutting early where it must.

import { binarySearch } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { refOf } from "../strategies/strategy.ts"
import { type Proposal, removesCall } from "../strategies/table.ts"
import type { Step } from "../transcript/transcript.ts"
import { commit, estimateSavings, type SizedProposal, tokensOf } from "./commit.ts"
import type { PruneInput } from "./input.ts"
import { createVeto } from "./protections.ts"
import { requestSize } from "./render.ts"
import type { Decision } from "./schedule.ts"

const largestRecentStep = ({ transcript, billing }: PruneInput): number =>
  billing.scale * Math.max(0, ...transcript.replies.slice(-POLICY.freshSteps).map((step) => step.facts.tokens))

/** The size from which the next step could tip the host into compacting. */
export function pruneThreshold(input: PruneInput): number {
  const { model } = input
  if (model.usable === 0) return Number.POSITIVE_INFINITY
  const largest = largestRecentStep(input)
  const margin = Math.min(
    POLICY.window.margin.most * model.usable,
    Math.max(POLICY.window.margin.least * model.usable, largest),
  )
  return model.usable - margin
}

/** All that no protection vetoes, as cuts for lack of room: step by step, oldest first. */
export function windowProposals(input: PruneInput): Proposal[][] {
  const { steps, replies } = input.transcript
  const cause = steps.at(-1) as Step
  const veto = createVeto(input)
  return replies.map((step) =>
    [undefined, ...step.calls]
      .map((call): Proposal => ({ step, call, reason: "window", cause }))
      .filter((proposal) => !veto(proposal)),
  )
}

/** Those of them that are not cut, and that the strategies have not proposed. */
function reserves(input: PruneInput, waiting: readonly SizedProposal[]): Proposal[][] {
  const { state, settings } = input
  const taken = new Set(waiting.filter(removesCall).map(refOf))
  const open = (proposal: Proposal): boolean =>
    !taken.has(refOf(proposal)) && !removesCall(state.cuts.get(refOf(proposal)))
  return (settings.strategies.stale.enabled ? windowProposals(input) : [])
    .map((proposals) => proposals.filter(open))
    .filter((proposals) => proposals.length > 0)
}

/** What to cut from a request of `size` that is over the threshold. Undefined where cutting would not help. */
export function cutToFit(input: PruneInput, waiting: readonly SizedProposal[], size: number): Decision | undefined {
  const { model, billing } = input
  const steps = reserves(input, waiting)
  const old = steps.filter(([first]) => first && first.step.age >= POLICY.freshSteps).length
  const taking = (count: number): SizedProposal[] =>
    estimateSavings(input, [...waiting, ...steps.slice(0, count).flat()])
  const frees = (count: number): number => billing.scale * tokensOf(taking(count))
  const trial = (count: number, bare: boolean): { take: SizedProposal[]; bare: boolean; size: number } => {
    const take = taking(count)
    return { take, bare, size: requestSize({ ...input, state: commit(input, take, { bare }) }) }
  }

  // Old steps go first, then the excerpts in markers, and fresh steps only where the line would be back at once.
  let best = trial(
    binarySearch(old, (count) => size - frees(count) <= POLICY.window.target * model.usable),
    false,
  )
  if (best.size > POLICY.window.crowded * model.usable) best = trial(old, true)
  const line = pruneThreshold(input)
  const growth = largestRecentStep(input)
  if (best.size + 2 * growth > line) {
    const wanted =
      frees(old) + best.size - Math.max(POLICY.window.target * model.usable, line - POLICY.freshSteps * growth)
    best = trial(old + binarySearch(steps.length - old, (count) => frees(old + count) >= wanted), true)
  }
  // Hovering at the line would rewrite the cache at every step for nothing.
  const freed = size - best.size
  const helps =
    best.take.length > 0 && (freed >= POLICY.window.leastFreed * model.usable || (size >= model.usable && freed > 0))
  return helps ? { take: best.take, bare: best.bare, why: "the window is nearly full" } : undefined
}
