// Cuts that the size of a request forces: to stay clear of the host's compaction, or under a limit of the user's.
//
// They may take what is still in use, so they follow an order: what is stale anyway, then older content, idlest and
// largest first. Fresh steps, and what the model has had to fetch again, go only where nothing else will do.
// Where cutting would serve worse than the host's compaction, nothing is cut and the compaction happens.

import { isCheaperThanCompaction, willBeCompacted } from "../billing/compaction-price.ts"
import { binarySearch, sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { refOf } from "../strategies/strategy.ts"
import { type Proposal, removesCall } from "../strategies/table.ts"
import { hasSwitchedTo, type Step } from "../transcript/transcript.ts"
import { commit, estimateSavings, type SizedProposal, tokensOf } from "./commit.ts"
import type { PruneInput } from "./input.ts"
import { strategyInputFor } from "./propose.ts"
import { createVeto } from "./protections.ts"
import { requestSize } from "./request.ts"
import type { Decision } from "./schedule.ts"

const recentSteps = ({ transcript }: PruneInput): readonly Step[] => transcript.replies.slice(-POLICY.freshSteps.files)

const largestOf = (input: PruneInput, size: (step: Step) => number): number =>
  input.billing.scale * Math.max(0, ...recentSteps(input).map(size))

const largestStep = (input: PruneInput): number => largestOf(input, ({ facts }) => facts.tokens)

const largestReply = (input: PruneInput): number =>
  largestOf(input, ({ facts }) => facts.tokens - sum(facts.calls.map((call) => call.resultTokens)))

/** The size from which the window is nearly full. */
export function pruneThreshold(input: PruneInput): number {
  const { usable } = input.model
  if (usable === 0) return Number.POSITIVE_INFINITY
  const { least, most } = POLICY.window.margin
  return usable - Math.min(most * usable, Math.max(least * usable, largestStep(input)))
}

/** Every call and thought that no protection vetoes, as a cut for lack of room. */
export function windowProposals(input: PruneInput): Proposal[] {
  const { steps, replies } = input.transcript
  const cause = steps.at(-1) as Step
  const veto = createVeto(input)
  return replies
    .flatMap((step) => [undefined, ...step.calls].map((call): Proposal => ({ step, call, reason: "window", cause })))
    .filter((proposal) => !veto(proposal))
}

/** What may go besides the cuts that wait, each group in the order in which it goes. */
type Reserves = Record<"older" | "fresh" | "refetched", Proposal[]>

function reservesOf(input: PruneInput, waiting: readonly Proposal[]): Reserves {
  const { lifetimes, isRemoved } = strategyInputFor(input)
  const taken = new Set(waiting.filter(removesCall).map(refOf))
  const burden = ({ step, call }: Proposal): number =>
    call ? lifetimes.idleSteps(call) * Math.sqrt(call.facts.tokens) : step.age * Math.sqrt(step.facts.reasoningTokens)
  const reserves: Reserves = { older: [], fresh: [], refetched: [] }
  const open = windowProposals(input).filter((proposal) => !taken.has(refOf(proposal)) && !isRemoved(refOf(proposal)))
  for (const proposal of open.sort((a, b) => burden(b) - burden(a))) {
    const { step, call } = proposal
    const isFresh = step.age < POLICY.freshSteps[call?.facts.files.length === 0 ? "results" : "files"]
    reserves[call && lifetimes.wasRefetched(call) ? "refetched" : isFresh ? "fresh" : "older"].push(proposal)
  }
  return reserves
}

/** A possible commit, and the size of the prompt after it. */
type Trial = { take: SizedProposal[]; bare: boolean; size: number }

/** Takes `first`, and as few of `more` as bring the prompt down to `target`. */
function cutDownTo(input: PruneInput, target: number, first: readonly Proposal[], more: readonly Proposal[]): Trial {
  const trial = (count: number, bare = false): Trial => {
    const take = estimateSavings(input, [...first, ...more.slice(0, count)])
    return { take, bare, size: requestSize({ ...input, state: commit(input, take, { bare }) }) }
  }
  const best = trial(binarySearch(more.length, (count) => trial(count).size <= target))
  return best.size > POLICY.window.crowded * input.model.usable ? trial(best.take.length - first.length, true) : best
}

const decisionOf = ({ take, bare }: Trial, why: string): Decision | undefined =>
  take.length > 0 ? { take, bare, why } : undefined

/**
 * A compaction loses what it drops, so a commit that frees much is preferred to one, whatever it costs. That ends where
 * what may not be cut takes up the window: then commits would only come ever closer together, and the price decides.
 */
function beatsCompaction(input: PruneInput, before: number, after: number): boolean {
  const { model, billing } = input
  const { freed, leftAtMost } = POLICY.window.preferredToCompaction
  const room = model.usable - billing.overhead
  if (isCheaperThanCompaction(input, before, after)) return true
  if (before - after < freed * room || willBeCompacted(input)) return false
  const open = windowProposals(input).filter((proposal) => !removesCall(input.state.cuts.get(refOf(proposal))))
  return before - billing.overhead - billing.scale * tokensOf(estimateSavings(input, open)) <= leftAtMost * room
}

const WINDOW_FULL = "the window is nearly full"

/** What to cut from a request of `size` that is over the threshold. Undefined where it is better left as it is. */
export function cutToFit(input: PruneInput, waiting: readonly SizedProposal[], size: number): Decision | undefined {
  const { model, billing, host } = input
  const { usable } = model
  // After an undo or a switch to a smaller model the excess is a history that we let grow, so we do not wait for the host.
  const hostCompacts = model.hostCompacts && !input.state.edited && !hasSwitchedTo(input.transcript, model.id)
  const room = usable - billing.overhead
  const halfFull = usable - POLICY.window.freedShare * room
  const { leastFreed, freedShare } = input.isSubAgent ? POLICY.subAgent.window : POLICY.window
  const step = largestStep(input)
  // Sending the request sets off a compaction once it and what follows reach the usable window. One host counts only
  // the reply to it. The other counts the reply's results as well, which is a guess about a step that is yet to come.
  const isGuess = host.compaction.ahead && model.hostCompacts
  const line = usable - Math.min(isGuess ? step : largestReply(input), POLICY.window.margin.most * room)

  const isBetterThanCompaction = ({ size: after }: Trial): boolean =>
    after < line && (!hostCompacts || beatsCompaction(input, size, after))
  const stale = cutDownTo(input, 0, waiting, [])
  const freesEnough = size - stale.size >= leastFreed * room
  if (freesEnough && isBetterThanCompaction(stale)) return decisionOf(stale, WINDOW_FULL)
  if (size < line) return undefined

  const { older, fresh, refetched } = reservesOf(input, waiting)
  let best = cutDownTo(input, usable - freedShare * room, waiting, older)
  if (best.size >= (isGuess ? usable : line)) {
    const target = Math.max(halfFull, line - POLICY.window.stepsOfRoom * step)
    best = cutDownTo(input, target, best.take, hostCompacts ? fresh : [...fresh, ...refetched])
  }
  if (isBetterThanCompaction(best)) return decisionOf(best, WINDOW_FULL)

  // The host will compact. Until it does, the request must still be one that the provider accepts.
  const ceiling = hostCompacts ? POLICY.window.ceiling * model.window : usable
  return size < ceiling ? undefined : decisionOf(best, WINDOW_FULL)
}

/** What to cut from a request of `size` that is over a limit that the user wrote. */
export function cutToLimit(
  input: PruneInput,
  waiting: readonly SizedProposal[],
  size: number,
  limit: number,
): Decision | undefined {
  const { target, leastFreed } = POLICY.limit
  // With `stale` off, the user has left old content to the model's `compress`.
  const older = input.settings.strategies.stale.enabled ? reservesOf(input, waiting).older : []
  const cuttable = input.billing.scale * tokensOf(estimateSavings(input, [...waiting, ...older]))
  if (cuttable < leastFreed * limit) return undefined
  const best = cutDownTo(input, target * limit, waiting, older)
  // Hovering at the limit would rewrite the cache at every step.
  return size - best.size >= leastFreed * limit
    ? decisionOf(best, "the context is over compress.maxContextLimit")
    : undefined
}
