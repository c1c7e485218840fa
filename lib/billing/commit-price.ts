// What a commit would cost and what it is expected to save, in the unit of the model's rates.
//
// A commit removes tokens that every later request would have read from the cache: that is its gain. But the provider
// caches only an unchanged start of the request, so what follows the first cut is sent afresh once: that is its rewrite.

import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import type { Step } from "../transcript/transcript.ts"
import type { BillingState, RequestFacts } from "./billing.ts"
import { cacheLifetime, firstSafeEdit, hasCache } from "./cache.ts"
import { promptSize } from "./calibration.ts"
import { promptCost, ratesAt } from "./prices.ts"

/** A cut that waits: the step that it is in, the tokens that it frees, and the step since which it has waited. */
type WaitingCut = { step: Step; tokens: number; cause: Step }

export type CommitPrice = {
  /** The commit takes the waiting cuts from this index on. */
  first: number
  /** The first step that it changes, where the cache survives up to there. */
  from?: Step
  gain: number
  rewrite: number
  /** How much dearer it makes this very request, and how much of that the session can afford to lose. */
  upFront: number
  allowance: number
}

type PricingInput = RequestFacts & { billing: BillingState; state: { editedAt: number } }

/** What this history's requests cost with no plugin and a warm cache throughout, this one included. */
function unprunedBill({ transcript, billing, model }: PricingInput): number {
  const { cacheRead, cacheWrite } = ratesAt(model, 0)
  const history = sum(transcript.steps.map(({ facts, age }) => facts.tokens * (cacheWrite + age * cacheRead)))
  return billing.scale * history + billing.overhead * (cacheWrite + transcript.replies.length * cacheRead)
}

/** What each request would save by falling into a cheaper tier, times the requests until it is back. */
function tierGain({ model, billing, transcript }: PricingInput, before: number, after: number): number {
  const tier = model.tiers.findLast(({ above }) => before > above && after <= above)
  if (!tier) return 0
  const growth = (billing.scale * sum(transcript.steps.map((step) => step.facts.tokens))) / transcript.replies.length
  const requests = Math.min(transcript.replies.length, (tier.above - after) / growth)
  return requests * before * (ratesAt(model, before).cacheRead - ratesAt(model, after).cacheRead)
}

/**
 * Prices committing all that waits and, where the cache would survive up to there, each later part of it.
 * `stepTokens` are the sizes of the messages as they are sent with no commit.
 */
export function priceCommits(
  input: PricingInput,
  waiting: readonly WaitingCut[],
  stepTokens: readonly number[],
): CommitPrice[] {
  const { model, billing, transcript, state, now } = input
  const { requestsAhead, shareOfWait, friction, risk, smallestBatch } = POLICY.schedule
  const cached = hasCache(model, billing.cache)
  const total = sum(stepTokens)
  const before = promptSize(billing, total)
  const keepRate = ratesAt(model, before)[cached ? "cacheRead" : "input"]
  const cachedSince = now - cacheLifetime(model, billing.cache)
  const survivesFrom =
    cached && model.reasoning !== "bound"
      ? firstSafeEdit(model, transcript, (step) => step.number > state.editedAt && step.message.time >= cachedSince)
      : transcript.steps.length
  const stake = risk * unprunedBill(input)
  // Old losses are sunk, and must not stop a session from ever cutting again.
  const allowance = stake + Math.max(billing.balance, -stake / 2)

  const prices: CommitPrice[] = []
  // The newest step is sent afresh either way, so it is no part of a rewrite.
  let [freed, tokenRequests, following, position] = [0, 0, 0, stepTokens.length - 1]
  for (let first = waiting.length - 1; first >= 0; first--) {
    const { step, tokens, cause } = waiting[first] as WaitingCut
    freed += tokens
    tokenRequests += tokens * (requestsAhead + shareOfWait * (cause.age + 1))
    const survives = step.position >= survivesFrom
    if (waiting[first - 1]?.step === step || (!survives && first > 0) || freed < smallestBatch) continue
    while (position > (survives ? step.position : 0)) following += stepTokens[--position] ?? 0

    const after = promptSize(billing, total - freed)
    const resent = cached ? billing.scale * Math.max(0, following - freed) : 0
    const premium = promptCost(model, after, after - resent) - promptCost(model, after, after)
    prices.push({
      first,
      from: survives ? step : undefined,
      gain: billing.scale * tokenRequests * keepRate + tierGain(input, before, after),
      rewrite: premium + friction[cached ? "cached" : "uncached"] * after * keepRate,
      upFront: promptCost(model, after, after - resent) - promptCost(model, before, before),
      allowance,
    })
  }
  return prices
}
