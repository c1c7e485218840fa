// Brings records that an earlier release stored up to today's format. They are validated afterwards, like any other.

import { USUAL_READ_SHARE } from "../providers/caching.ts"

export const FORMAT_VERSION = 2

type Json = Record<string, unknown>

/**
 * Format 1 knew neither what the run with no plugin read from the cache, nor any cost but dollars. That run is taken to
 * have sent just as much afresh, so that all it sent in addition counts only at the price of a read.
 */
function completeLedger(ledger: unknown): Json {
  const stored = ((ledger ?? {}) as Json).sums as Record<string, number | undefined> | undefined
  const { requests, sent = 0, unpruned = 0, cacheRead = 0, dollars } = stored ?? {}
  const uncached = sent - cacheRead
  const unprunedCacheRead = Math.max(0, unpruned - uncached)
  const quotas = {
    quota: uncached + USUAL_READ_SHARE * cacheRead,
    unprunedQuota: unpruned - unprunedCacheRead + USUAL_READ_SHARE * unprunedCacheRead,
  }
  const sums = { ...stored, unprunedRequests: requests, unprunedCacheRead, ...(dollars === 0 && quotas) }
  return { ...(ledger as Json), sums }
}

const FROM_FORMAT_1: Record<string, (record: Json) => Json> = {
  // Markers were worded otherwise, so the next request counts as an edit of the last.
  state: ({ seams, ...state }: Json): Json => ({ ...state, digestStarts: seams, edited: true }),
  billing({ growth, may, settled, ledger, ...billing }: Json): Json {
    const { estimated, reported } = (growth ?? {}) as Json
    const calibration = { scale: Number(reported) / Number(estimated), scaleWeight: estimated }
    return { ...billing, ...calibration, canCall: may, billed: settled, balance: 0, ledger: completeLedger(ledger) }
  },
}

export const migrate = (kind: string, record: unknown): unknown =>
  (record as Json | null | undefined)?.version === 1 ? FROM_FORMAT_1[kind]?.(record as Json) : record
