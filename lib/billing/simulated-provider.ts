// Stands in for the provider of a recorded session: counts the tokens of each request that a replay would have sent,
// and works out how many of them its cache would have held by comparing the request with those before it.

import { isDeepStrictEqual } from "node:util"
import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import type { Step, Transcript } from "../transcript/transcript.ts"
import { cacheLifetime, firstSafeEdit } from "./cache.ts"
import { type Calibration, isPlausibleGrowth, promptSize } from "./calibration.ts"
import { isPriced } from "./prices.ts"

export type SimulatedRequest = {
  model: Model
  time: number
  steps: readonly Pick<Step, "message" | "number" | "facts">[]
  /** By the position of the message: how it was edited, which is only compared, and our estimate of it as edited. */
  edits: readonly unknown[]
  stepTokens: readonly number[]
  /** Our estimate of the plugin's own prompt. */
  ownTokens: number
}

type PromptUsage = Pick<Usage, "input" | "cacheRead" | "cacheWrite">

/** `recorded` is what the same model was really billed at this point of the session, if it was. */
export type Bill = (request: SimulatedRequest, recorded: Usage | undefined) => PromptUsage

/** How a recording's reported usage relates to our estimates. */
export function calibrationOf({ steps }: Transcript, host: HostTraits): Calibration {
  const points: { estimated: number; reported: number }[] = []
  let estimated = 0
  for (const { message, facts } of steps) {
    if (message.author === "model" && message.usage) points.push({ estimated, reported: promptTokens(message.usage) })
    estimated += facts.tokens
  }
  const { priorTokens } = POLICY.learning
  const growth = { estimated: priorTokens, reported: priorTokens }
  points.forEach((point, at) => {
    const before = points[at - 1] ?? point
    const [guessed, grown] = [point.estimated - before.estimated, point.reported - before.reported]
    if (!isPlausibleGrowth(guessed, grown)) return
    growth.estimated += guessed
    growth.reported += grown
  })
  const scale = growth.reported / growth.estimated
  const overhead = points[0] ? points[0].reported - scale * points[0].estimated : 0
  return { scale, scaleWeight: growth.estimated, overhead: overhead > 0 ? overhead : host.promptTokens }
}

/**
 * `recorded` where a model's replies show how its cache behaved. Where they are too few to tell, its prices say whether
 * it has one. A model with no price may be a local one, which reuses its prefix without ever saying so.
 */
function cachingOf({ replies }: Transcript, model: Model): "recorded" | "presumed" | "none" {
  const usages = replies.flatMap(({ message }) => (message.model === model.id && message.usage) || [])
  if (usages.some((usage) => usage.cacheRead > 0)) return "recorded"
  const mayCache = usages.length <= POLICY.learning.missesForNoCache && model.tiers.some((tier) => tier.cacheRead > 0)
  return mayCache || !isPriced(model) ? "presumed" : "none"
}

/**
 * The share of the last prompt that the provider really found in its cache at this point. Undefined where the recording
 * cannot tell, as when the prompt had shrunk: then it was edited, and would have missed a cache that was there.
 */
function recordedHitShare(before: Usage | undefined, recorded: Usage | undefined): number | undefined {
  if (!before || !recorded || promptTokens(recorded) <= promptTokens(before)) return undefined
  return Math.min(1, recorded.cacheRead / promptTokens(before))
}

/** How many messages at its start a request has in common with the last. */
function sharedSteps(last: SimulatedRequest, request: SimulatedRequest): number {
  const changed = last.steps.findIndex(
    ({ number }, at) =>
      number !== request.steps[at]?.number ||
      (last.edits[at] !== request.edits[at] && !isDeepStrictEqual(last.edits[at], request.edits[at])),
  )
  return changed < 0 ? last.steps.length : changed
}

export function simulatedProvider(recording: Transcript, calibration: Calibration): Bill {
  let last: SimulatedRequest | undefined
  let lastRecorded: Usage | undefined
  let caching: ReturnType<typeof cachingOf> = "none"
  /** The earlier requests that are still the start of the newest, where a breakpoint cache has its entries. */
  let entries: { steps: number; time: number }[] = []

  const sizeOf = ({ ownTokens, stepTokens }: SimulatedRequest, steps: number): number =>
    promptSize(calibration, ownTokens + sum(stepTokens.slice(0, steps)))

  /** How many of a request's messages a cache that is still there would hold. */
  function cachedSteps(before: SimulatedRequest, request: SimulatedRequest, lifetime: number): number {
    const shared = sharedSteps(before, request)
    if (request.model.cache === "prefix" || shared === before.steps.length) return shared
    entries = entries.filter((entry) => entry.steps <= shared && request.time - entry.time <= lifetime)
    const steps = entries.at(-1)?.steps ?? 0
    return steps >= firstSafeEdit(request.model, request, () => true) ? steps : 0
  }

  function cachedTokens(request: SimulatedRequest, recorded: Usage | undefined): number {
    const { model, time } = request
    // Other sessions can keep the system prompt in the cache.
    const ofSystemPrompt = Math.min(recorded?.cacheRead ?? 0, sizeOf(request, 0))
    if (last?.model.id !== model.id) return ofSystemPrompt
    const lifetime = model.cacheGuarantee ?? cacheLifetime(model)
    const share = recordedHitShare(lastRecorded, recorded) ?? (time - last.time <= lifetime ? 1 : 0)
    return Math.max(ofSystemPrompt, Math.round(share * sizeOf(request, cachedSteps(last, request, lifetime))))
  }

  return (request, recorded) => {
    const { model, time, steps } = request
    if (last?.model.id !== model.id) {
      caching = cachingOf(recording, model)
      entries = []
    }
    const prompt = sizeOf(request, steps.length)
    const cacheRead = caching === "none" ? 0 : cachedTokens(request, recorded)
    entries.push({ steps: steps.length, time })
    last = request
    lastRecorded = caching === "recorded" ? recorded : undefined
    const cacheWrite = caching === "none" ? 0 : prompt - cacheRead
    return { input: prompt - cacheRead - cacheWrite, cacheRead, cacheWrite }
  }
}
