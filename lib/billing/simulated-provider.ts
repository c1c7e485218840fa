// Stands in for the provider of a recorded session, and bills the requests that a replay would have sent.

import { sum } from "../common/numbers.ts"
import type { Model } from "../providers/model.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import type { Transcript } from "../transcript/transcript.ts"
import { cacheLifetime, NO_CACHE_RECORD } from "./cache.ts"
import { type Calibration, isPlausibleGrowth, promptSize } from "./calibration.ts"

/** `sizes` are our estimates of its messages, and `added` of our own prompt. */
type SimulatedRequest = { model: Model; time: number; sizes: readonly number[]; added: number }

export type Bill = (request: SimulatedRequest, recorded: Usage) => Usage

/** How the recorded usage relates to our estimates. */
function calibrationOf({ steps }: Transcript): Calibration {
  const points: { estimated: number; reported: number }[] = []
  let estimated = 0
  for (const { message, facts } of steps) {
    if (message.author === "model" && message.usage) points.push({ estimated, reported: promptTokens(message.usage) })
    estimated += facts.tokens
  }
  const growth = { estimated: 1, reported: 1 }
  points.forEach((point, at) => {
    const before = points[at - 1] ?? point
    const [guessed, grown] = [point.estimated - before.estimated, point.reported - before.reported]
    if (!isPlausibleGrowth(guessed, grown)) return
    growth.estimated += guessed
    growth.reported += grown
  })
  const scale = growth.reported / growth.estimated
  const [first = { estimated: 0, reported: 0 }] = points
  return { scale, scaleWeight: growth.estimated, overhead: Math.max(0, first.reported - scale * first.estimated) }
}

export function simulatedProvider(recording: Transcript): Bill {
  const calibration = calibrationOf(recording)
  const modelsThat = (used: keyof Usage): Set<string | undefined> =>
    new Set(recording.replies.flatMap(({ message }) => (message.usage?.[used] ? [message.model] : [])))
  const [caching, chargingForWrites] = [modelsThat("cacheRead"), modelsThat("cacheWrite")]
  let last: SimulatedRequest | undefined

  function reused({ model, time, sizes, added }: SimulatedRequest, recorded: Usage): number {
    if (!caching.has(model.id)) return 0
    if (last?.model.id !== model.id) return Math.min(recorded.cacheRead, Math.round(calibration.overhead))
    if (time - last.time > cacheLifetime(model, NO_CACHE_RECORD) && recorded.cacheRead < promptTokens(recorded) / 2)
      return 0
    const changed = last.sizes.findIndex((size, at) => size !== sizes[at])
    const intact = changed < 0 ? last.sizes : model.cache === "prefix" ? last.sizes.slice(0, changed) : []
    return promptSize(calibration, added + sum(intact))
  }

  return (request, recorded) => {
    const cacheRead = reused(request, recorded)
    const fresh = promptSize(calibration, request.added + sum(request.sizes)) - cacheRead
    const cacheWrite = chargingForWrites.has(request.model.id) ? fresh : 0
    last = request
    return { ...recorded, cacheRead, cacheWrite, input: fresh - cacheWrite }
  }
}
