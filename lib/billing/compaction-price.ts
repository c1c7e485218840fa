// Weighs a commit against the host's compaction.
//
// Left alone, a long session is a sawtooth: it grows to the usable window, is compacted, and grows again, at some
// average cost per step. Freeing tokens puts the next compaction off by a number of steps, which are spent at about the
// size that the prompt has now. So a commit gains only by as much as those steps are cheaper than the average one.

import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { promptAfterCompaction } from "../providers/host-traits.ts"
import { CHARS_PER_TOKEN } from "../transcript/tokens.ts"
import { type BillingState, cacheStatus, type RequestFacts } from "./billing.ts"
import { keepRateOf } from "./cache.ts"
import { promptCost, ratesAt } from "./prices.ts"

type SessionFacts = RequestFacts & { billing: BillingState }

/** Tokens by which a step makes the prompt grow, on average. */
export const growthPerStep = ({ transcript, billing }: SessionFacts): number =>
  (billing.scale * sum(transcript.replies.map(({ facts }) => facts.tokens))) / Math.max(1, transcript.replies.length)

/** The gain of a commit, by the size to which it brings the prompt down. */
type Gain = (after: number) => number

/** What a commit gains by putting off a compaction that will come anyway, where the prompt has the size `before`. */
function gainOfDelay(session: SessionFacts, before: number): Gain {
  const { model, host, billing } = session
  const { ahead, summaryTokens } = host.compaction
  const { usable } = model
  const growth = growthPerStep(session)
  const rates = ratesAt(model, before)
  const keepRate = keepRateOf(model, billing.cache, rates)
  const left = promptAfterCompaction(host, usable, billing.overhead)
  const summarised = Math.min(1, host.compaction.resultChars / CHARS_PER_TOKEN / growth) * (usable - left)
  const summaryRequest = ahead ? usable * keepRate : summarised * rates.input
  const compaction =
    summaryRequest + summaryTokens * rates.output + rates.cacheWrite * Math.max(0, left - billing.overhead)
  const averageStep = (keepRate * (left + usable)) / 2 + (compaction * growth) / (usable - left)
  return (after) => ((before - after) / growth) * (averageStep - (keepRate * (before + after)) / 2)
}

/** Whether so much of the history can never be cut that it will fill the window, whatever we do. */
export function willBeCompacted({ transcript, model }: SessionFacts): boolean {
  if (!model.hostCompacts || model.usable === 0) return false
  let [total, uncuttable] = [0, 0]
  for (const { facts, message } of transcript.replies) {
    total += facts.tokens
    if (facts.textTokens > POLICY.digest.remarkTokens || message.calls.length === 0) uncuttable += facts.textTokens
    for (const call of facts.calls) uncuttable += call.kind === "keep" ? call.tokens : POLICY.digest.lineTokens
  }
  return uncuttable > POLICY.window.uncuttableShare * Math.min(total, model.usable)
}

/** The most that a commit can gain. There is no such bound unless a compaction is both certain and near. */
export function gainBeforeCompaction(session: SessionFacts, before: number): Gain {
  const isNear = session.model.usable - before < POLICY.window.nearSteps * growthPerStep(session)
  return isNear && willBeCompacted(session) ? gainOfDelay(session, before) : () => Number.POSITIVE_INFINITY
}

/** Whether cutting a prompt that has filled the window from `before` down to `after` costs less than a compaction. */
export function isCheaperThanCompaction(session: SessionFacts, before: number, after: number): boolean {
  const { model, billing } = session
  const kept = cacheStatus(billing, session) === "warm" ? billing.overhead : after
  return gainOfDelay(session, before)(after) >= promptCost(model, after, kept) - promptCost(model, after, after)
}
