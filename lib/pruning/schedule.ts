// Decides whether the cuts that wait are committed with this request. The first rule that applies decides.

import { cacheStatus } from "../billing/billing.ts"
import { hasCache } from "../billing/cache.ts"
import { promptSize } from "../billing/calibration.ts"
import { type CommitPrice, priceCommits } from "../billing/commit-price.ts"
import { contextLimit, writtenLimit } from "../config/resolve.ts"
import { POLICY } from "../policy.ts"
import { refOf } from "../strategies/strategy.ts"
import type { Step } from "../transcript/transcript.ts"
import { type CommitOptions, estimateSavings, type SizedProposal, tokensOf } from "./commit.ts"
import { requestedCompressions } from "./compression.ts"
import { type PruneInput, whyPaused } from "./input.ts"
import { cutMedia } from "./media.ts"
import type { RenderedRequest } from "./request.ts"
import { isReasoningVoid } from "./state.ts"
import { cutToFit, cutToLimit, pruneThreshold } from "./window.ts"

export type Decision = CommitOptions & {
  /** What to commit now. Empty means wait. */
  take: readonly SizedProposal[]
  /** In words for the user. */
  why: string
  /** Where the decision came down to money. */
  figures?: Pick<CommitPrice, "gain" | "rewrite" | "allowance">
}

const wait = (why: string): Decision => ({ take: [], why })

/** `waiting` is in the order of the history. `request` is what is sent if nothing is committed. */
export function schedule(input: PruneInput, waiting: readonly SizedProposal[], request: RenderedRequest): Decision {
  const { model, settings, billing, state } = input
  const takeAll = (why: string): Decision => ({ take: waiting, why })

  const paused = whyPaused(input)
  const requested = requestedCompressions(input)
  if (requested.length > 0) {
    const named = new Set(requested.map(refOf))
    const others = paused ? [] : waiting.filter((proposal) => !named.has(refOf(proposal)))
    return { take: [...others, ...estimateSavings(input, requested)], why: "the model called compress" }
  }
  if (paused) return wait(paused)

  const size = promptSize(billing, request.tokens)
  const forMedia = cutMedia(input, waiting, request.edits)
  const forced = size > pruneThreshold(input) ? cutToFit(input, forMedia ?? waiting, size) : undefined
  if (forced) return forced
  if (forMedia) return { take: forMedia, why: "the provider takes no more images" }
  if (state.edited && waiting.length > 0) return takeAll("the cache is being rewritten anyway")

  const limit = contextLimit(settings, model.id, model.window)
  const limited = size > limit && writtenLimit(settings, model.id) ? cutToLimit(input, waiting, size, limit) : undefined
  if (limited) return limited

  const freed = tokensOf(waiting)
  if (freed === 0) return wait("nothing is ready to be cut")
  if (interruptsTooSoon(input)) return wait("a cut would cost this model its train of thought again so soon")
  if (settings.schedule === "eager") return takeAll("the schedule is eager")
  if (freed < POLICY.schedule.smallestBatch) return wait("there is too little to cut")
  if (cacheStatus(billing, input) === "cold") return takeAll("the cache has expired, so cutting costs nothing")
  return commitIfItPays(input, waiting, request)
}

/** Within a turn, a commit takes from a model that binds its reasoning what it has just thought. That must be rare. */
function interruptsTooSoon({ model, transcript, state }: PruneInput): boolean {
  if (model.reasoning !== "bound" || transcript.steps.at(-1)?.message.reasoning === undefined) return false
  const since = transcript.replies.filter(({ number }) => number > state.editedAt).length
  return since < POLICY.schedule.stepsBetweenInterruptions
}

/** For each step, the tokens of reasoning that an edit before it would void. */
const boundReasoning =
  ({ state, model }: PruneInput) =>
  (step: Step): number =>
    model.reasoning !== "bound" || isReasoningVoid(state, model, step) ? 0 : step.facts.reasoningTokens

/** Takes the batch with the best net gain, among those that the session can afford. */
function commitIfItPays(input: PruneInput, waiting: readonly SizedProposal[], request: RenderedRequest): Decision {
  const cached = hasCache(input.model, input.billing.cache)
  const net = ({ gain, rewrite }: CommitPrice): number => gain - rewrite
  const ranked = priceCommits(input, waiting, request.stepTokens, boundReasoning(input)).sort((a, b) => net(b) - net(a))
  const paying = ranked.filter((price) => net(price) >= 0)
  const best = paying.find(({ upFront, allowance }) => !cached || upFront <= allowance)
  if (best) {
    const why = best.paysInMoney
      ? "that saves more than rewriting the cache costs"
      : "what the session has saved pays for a smaller context"
    return { take: waiting.slice(best.first), from: best.from, figures: best, why }
  }
  const why =
    paying.length > 0
      ? "rewriting the cache would cost too much if the session ended soon"
      : cached
        ? "rewriting the cache would cost more than they save"
        : "the batch is still small beside the request"
  return { take: [], why, figures: ranked[0] }
}
