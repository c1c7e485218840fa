// What a commit would cost and what it is expected to save, in the unit of the model's rates.
//
// A commit removes tokens that every later request would have read from the cache: that is its gain. But the provider
// caches only an unchanged start of the request, so what follows the first cut is sent afresh once: that is its rewrite.
// Where reads are nearly free, a token of context is still worth something to be rid of, for the model's attention and
// speed. That counts in the gain, but is paid for only out of what the session has saved.

import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import type { Call, Step } from "../transcript/transcript.ts"
import type { BillingState, RequestFacts } from "./billing.ts"
import { cacheLifetime, firstSafeEdit, hasCache, keepRateOf } from "./cache.ts"
import { promptSize } from "./calibration.ts"
import { gainBeforeCompaction, growthPerStep } from "./compaction-price.ts"
import { promptCost, ratesAt } from "./prices.ts"

/** A cut that waits: the step that it is in, the tokens that it frees, and the step since which it has waited. */
type WaitingCut = { step: Step; call?: Call; tokens: number; cause: Step }

export type CommitPrice = {
  /** The commit takes the waiting cuts from this index on. */
  first: number
  /** The first step that it changes, where the cache survives up to there. */
  from?: Step
  gain: number
  rewrite: number
  /** Whether the gain covers the rewrite in money alone, without what it is worth in attention. */
  paysInMoney: boolean
  /** How much dearer it makes this very request, and how much of that the session can afford to lose. */
  upFront: number
  allowance: number
}

type PricingInput = RequestFacts & { billing: BillingState; state: { editedAt: number } }

/** What this history's requests cost with no plugin and a warm cache throughout. */
function unprunedBill({ transcript, billing, model }: PricingInput): number {
  // With no plugin the host would have kept each prompt within the window.
  const largest = model.usable || Number.POSITIVE_INFINITY
  let [history, sent] = [0, 0]
  for (const { facts, message } of transcript.steps) {
    history += facts.tokens
    if (message.author === "model") sent += Math.min(largest, promptSize(billing, history))
  }
  const { cacheRead, cacheWrite } = ratesAt(model, 0)
  return sent * cacheRead + promptSize(billing, history) * (cacheWrite - cacheRead)
}

/** What a commit saves by bringing the prompt into a cheaper price tier, until the prompt has grown out of it again. */
function tierGain({ model, transcript }: PricingInput, growth: number, before: number, after: number): number {
  const tier = model.tiers.findLast(({ above }) => before > above && after <= above)
  if (!tier) return 0
  const requests = Math.min(transcript.replies.length, (tier.above - after) / growth)
  return requests * before * (ratesAt(model, before).cacheRead - ratesAt(model, after).cacheRead)
}

/**
 * Prices committing all that waits and, where the cache would survive up to there, each later part of it.
 * `stepTokens` are the sizes of the messages with no commit. `voidable` is a step's reasoning that an edit would void.
 */
export function priceCommits(
  input: PricingInput,
  waiting: readonly WaitingCut[],
  stepTokens: readonly number[],
  voidable: (step: Step) => number,
): CommitPrice[] {
  const { model, billing, transcript, state, now } = input
  const { steps } = transcript
  const policy = POLICY.schedule
  const cached = hasCache(model, billing.cache)
  const total = sum(stepTokens)
  const before = promptSize(billing, total)
  const rates = ratesAt(model, before)
  const keepRate = keepRateOf(model, billing.cache, rates)
  const attentionRate = before > policy.attentionFrom ? Math.max(0, policy.attention * rates.input - keepRate) : 0
  const cachedSince = now - cacheLifetime(model, billing.cache)
  const hasEntry = (step: Step): boolean => step.number > state.editedAt && step.message.time >= cachedSince
  const survivesFrom = cached ? firstSafeEdit(model, transcript, hasEntry) : steps.length
  const [bill, saved] = [unprunedBill(input), billing.balance * rates.input]
  const stake = policy.risk * bill
  // Old losses are sunk, and must not stop a session from ever cutting again.
  const allowance = {
    forMoney: stake + Math.max(saved, -stake / 2),
    forAttention: saved - policy.keptSaving[model.local ? "local" : "billed"] * bill,
  }
  // A model that loses the reasoning of its newest steps has to write much of it again.
  const midTurn = steps.at(-1)?.message.author === "model"
  const rethinking = midTurn ? rates.output * sum(steps.slice(-POLICY.freshSteps.results).map(voidable)) : 0

  const mostGain = gainBeforeCompaction(input, before)
  const growth = growthPerStep(input)

  const prices: CommitPrice[] = []
  // The newest step is sent afresh either way, so it is no part of a rewrite.
  let [cut, tokenRequests, following, voided, position] = [0, 0, 0, 0, steps.length - 1]
  for (let first = waiting.length - 1; first >= 0; first--) {
    const { step, call, tokens, cause } = waiting[first] as WaitingCut
    const ahead = step.age < POLICY.freshSteps.files ? policy.requestsAheadIfYoung : policy.requestsAhead
    if (call || voidable(step) === 0) cut += tokens
    tokenRequests += tokens * (ahead + policy.shareOfWait * (cause.age + 1))
    const survives = step.position >= survivesFrom
    if (waiting[first - 1]?.step === step || (!survives && first > 0) || cut < policy.smallestBatch) continue
    while (position > (survives ? step.position : 0)) {
      following += stepTokens[--position] ?? 0
      if (position >= step.position) voided += voidable(steps[position] as Step)
    }

    const after = promptSize(billing, total - cut - voided)
    const resent = cached ? billing.scale * Math.max(0, following - cut - voided) : 0
    const rewritten = promptCost(model, after, after - resent)
    const premium = rewritten - promptCost(model, after, after)
    const refetching = policy.refetchShare * billing.scale * cut * rates.cacheWrite
    const rewrite =
      premium + rethinking + refetching + policy.friction[cached ? "cached" : "uncached"] * after * keepRate
    const saving = billing.scale * tokenRequests * keepRate + tierGain(input, growth, before, after)
    const gain = saving + billing.scale * tokenRequests * attentionRate
    const paysInMoney = saving >= rewrite
    prices.push({
      first,
      from: survives ? step : undefined,
      gain: Math.min(gain, mostGain(after)),
      rewrite,
      paysInMoney,
      upFront: rewritten - promptCost(model, before, before) + refetching,
      allowance: paysInMoney ? allowance.forMoney : allowance.forAttention,
    })
  }
  return prices
}
