// A model's prompt cache: whether there is one, how long it lasts, and how much of it survives an edit.
// The first two are learnt from reported usage.

import { z } from "zod"
import { POLICY } from "../policy.ts"
import { CACHE_LIFETIME, LOOKBACK_BLOCKS, SMALLEST_CACHED_PROMPT } from "../providers/caching.ts"
import type { Model } from "../providers/model.ts"
import type { Step } from "../transcript/transcript.ts"
import { isPriced, type Rates } from "./prices.ts"

export const cacheRecordSchema = z.object({
  hits: z.number(),
  /** Requests that followed closely on the one before and read nothing. */
  misses: z.number(),
  /** The longest pause, in milliseconds, that the cache outlived, and the shortest longer one that it did not. */
  warmAfter: z.number(),
  coldAfter: z.number().optional(),
  /** The longest pause after which a part was read. Another session may have kept that part warm, so it is no proof. */
  partlyWarmAfter: z.number().optional(),
  /** Of the latest requests that should have hit, newest last, whether each had to send much of the one before anew. */
  broken: z.array(z.boolean()).optional(),
})

export type CacheRecord = z.infer<typeof cacheRecordSchema>

export const NO_CACHE_RECORD: CacheRecord = { hits: 0, misses: 0, warmAfter: 0 }

/** A request that extended one of `reusable` tokens, `pause` milliseconds after it, and read `read` from the cache. */
export type Observation = { pause: number; reusable: number; read: number; written?: number }

/**
 * Takes in a request that read only the start of the one before, as one with a commit does. From then on the cache is
 * presumed to outlast such a pause. So the next one brings no commit, and its request shows whether the cache did last.
 */
export function observePartialRead(record: CacheRecord, pause: number): CacheRecord {
  const isNews = pause > (record.partlyWarmAfter ?? 0) && pause < (record.coldAfter ?? Number.POSITIVE_INFINITY)
  return isNews ? { ...record, partlyWarmAfter: pause } : record
}

function observePrefix(record: CacheRecord, { pause, reusable, read, written = 0 }: Observation): CacheRecord {
  const caches = record.hits + read + written > 0
  if (!caches || pause >= CACHE_LIFETIME.breakpoints) return record
  const { readShare, requests } = POLICY.learning.unstablePrefix
  return {
    ...record,
    broken: [...(record.broken ?? []), read < readShare * reusable].slice(-requests),
  }
}

/** Whether the prefix keeps changing in requests that we have only added to. */
export const keepsBreaking = ({ broken = [] }: CacheRecord): boolean =>
  broken.filter(Boolean).length >= POLICY.learning.unstablePrefix.breaks

export function observeCache(last: CacheRecord, observation: Observation): CacheRecord {
  const { pause, reusable, read } = observation
  if (reusable < SMALLEST_CACHED_PROMPT) return last
  const record = observePrefix(last, observation)
  if (read >= reusable / 2) {
    if (read < POLICY.learning.wholeReadShare * reusable)
      return observePartialRead({ ...record, hits: record.hits + 1 }, pause)
    const coldAfter = record.coldAfter !== undefined && record.coldAfter > pause ? record.coldAfter : undefined
    return { ...record, hits: record.hits + 1, warmAfter: Math.max(record.warmAfter, pause), coldAfter }
  }
  if (pause < CACHE_LIFETIME.breakpoints) return read > 0 ? record : { ...record, misses: record.misses + 1 }
  return pause > record.warmAfter ? { ...record, coldAfter: Math.min(record.coldAfter ?? pause, pause) } : record
}

/** A model with no price may be a local one, which reuses its prefix without ever saying so. */
export const hasCache = (model: Model, record: CacheRecord): boolean =>
  !isPriced(model) || record.hits > 0 || record.misses < POLICY.learning.missesForNoCache

/** The price of each token that stays in the prompt, at every later request. */
export const keepRateOf = (model: Model, record: CacheRecord, rates: Rates): number =>
  hasCache(model, record) ? rates.cacheRead : rates.input

/** The pause, in milliseconds, after which the cache is taken to be gone. */
export function cacheLifetime(model: Model, record = NO_CACHE_RECORD): number {
  const usual = model.cacheLifetime ?? CACHE_LIFETIME[model.cache]
  const outlived = Math.max(record.warmAfter, record.partlyWarmAfter ?? 0)
  const presumed = outlived > usual ? Math.max(2 * outlived, CACHE_LIFETIME.prefix) : usual
  // A miss shortens the lifetime only where hits are reported too. A local server misses for reasons other than time.
  if (record.hits === 0 || model.local) return presumed
  return Math.max(model.cacheGuarantee ?? 0, Math.min(presumed, record.coldAfter ?? presumed))
}

const blocksOf = ({ message }: Pick<Step, "message">): number =>
  (message.text ? 1 : 0) + (message.reasoning === undefined ? 0 : 1) + 2 * message.calls.length

/**
 * The position of the oldest step that can be edited while the cache before it survives. A prefix cache always does.
 * A breakpoint cache needs the entry that the step's own request left: `hasEntry` says whether that is still there.
 */
export function firstSafeEdit<Sent extends Pick<Step, "message">>(
  model: Model,
  { steps }: { steps: readonly Sent[] },
  hasEntry: (step: Sent) => boolean,
): number {
  if (model.cache === "prefix") return 0
  let blocks = 0
  const outOfReach = steps.findLastIndex((step) => {
    blocks += blocksOf(step)
    return blocks > LOOKBACK_BLOCKS || !hasEntry(step)
  })
  return outOfReach + 1
}
