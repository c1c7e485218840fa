// Turns proposals into cuts.

import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { refOf } from "../strategies/strategy.ts"
import { effectOf, type Proposal, removesCall } from "../strategies/table.ts"
import { type Call, newestNumber, type Step } from "../transcript/transcript.ts"
import { excerptBudget } from "./digests/excerpts.ts"
import { planDigests, startOfRewrite } from "./digests/plan.ts"
import type { PruneInput } from "./input.ts"
import { type Cut, type PruningState, withoutExcerpts } from "./state.ts"
import { tidyingDiscounts } from "./tidying.ts"

/** A proposal with the tokens that it would take out of each request. */
export type SizedProposal = Proposal & { tokens: number }

export const tokensOf = (cuts: readonly { tokens: number }[]): number => sum(cuts.map(({ tokens }) => tokens))

const usualExcerptTokens = ({ settings }: PruneInput, proposal: Proposal, call: Call): number =>
  settings.strategies.stale.hints && effectOf(proposal) === "digest"
    ? Math.min(excerptBudget(call), POLICY.excerpts.usualShare * call.facts.tokens)
    : 0

/** Whether a step that stays may be sent without its reasoning. */
function mayLoseReasoning({ model }: PruneInput, { message }: Step): boolean {
  if (message.reasoning === undefined || model.reasoning === "bound") return false
  return message.calls.length === 0 || (model.reasoning === "optional" && message.model === model.id)
}

export function estimateSavings(input: PruneInput, proposals: readonly Proposal[]): SizedProposal[] {
  const { cuts } = input.state
  const going = new Set<Call | undefined>()
  for (const proposal of proposals) if (removesCall(proposal)) going.add(proposal.call)
  const discounts = tidyingDiscounts(input, going)
  const savingOf = (proposal: Proposal): number => {
    const { step, call } = proposal
    if (call && !removesCall(proposal)) return call.facts.largeArgsTokens - POLICY.digest.lineTokens
    if (call) {
      const left =
        POLICY.digest.lineTokens + usualExcerptTokens(input, proposal, call) + tokensOf(call.facts.attachedRules)
      return call.facts.tokens - (discounts.get(call) ?? 0) - left - (cuts.get(call.facts.ref)?.tokens ?? 0)
    }
    if (cuts.has(step.facts.thoughtRef)) return 0
    const folded = step.calls.every((own) => going.has(own) || removesCall(cuts.get(own.facts.ref)))
    return folded || mayLoseReasoning(input, step) ? step.facts.reasoningTokens : 0
  }
  return proposals.map((proposal) => ({ ...proposal, tokens: Math.max(0, Math.round(savingOf(proposal))) }))
}

export type CommitOptions = {
  /** Everything before this step stays byte for byte, so that its cache holds, unless old digests are long overdue. */
  from?: Step
  /** Drop every excerpt, old ones too, for lack of room. */
  bare?: boolean
}

function digestStartsUpTo({ transcript, state }: PruneInput, from: Step | undefined): number[] {
  if (!from) return []
  const earlier = state.digestStarts.filter(
    (start) => (transcript.byNumber.get(start) ?? from).position < from.position,
  )
  return [...earlier, from.number]
}

/** The state with the proposals cut, as one commit. */
export function commit(
  input: PruneInput,
  proposals: readonly SizedProposal[],
  { from, bare }: CommitOptions = {},
): PruningState {
  const state = bare ? withoutExcerpts(input.state) : input.state
  const cuts = new Map(state.cuts)
  const madeAt = newestNumber(input.transcript)
  for (const proposal of proposals.toReversed()) {
    const { step, call, reason, cause, by, tokens } = proposal
    const ref = refOf(proposal)
    // A call that is to go whole may have been proposed for losing its arguments as well.
    if (!removesCall(proposal) && removesCall(cuts.get(ref))) continue
    const before = state.cuts.get(ref)?.tokens ?? 0
    const cut: Cut = { ref, reason, cause: cause.number, tokens: tokens + before, commit: state.commits + 1, madeAt }
    if (by) cut.by = by.facts.ref
    if (!call && mayLoseReasoning(input, step)) cut.alone = true
    if (call && step.age < POLICY.freshSteps.files) cut.early = true
    cuts.set(ref, cut)
  }
  const start = startOfRewrite(input, from)
  const next = {
    ...state,
    cuts,
    digestStarts: digestStartsUpTo(input, start),
    commits: state.commits + 1,
    edited: true,
  }
  return planDigests(input, next, { from: start, withExcerpts: !bare && input.settings.strategies.stale.hints })
}
