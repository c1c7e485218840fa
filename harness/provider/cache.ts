// A simulated prompt cache. It matches whole pieces, and forgets only when it is cleared.
import type { CacheKind } from "./models.ts"
import { digest, fingerprint, type Piece } from "./prompt.ts"
import type { Usage } from "./reply.ts"
import { tokensOf } from "./tokens.ts"

const SMALLEST_CACHED = 1_024
const PREFIX_STEP = 128
const LOOKBACK_BLOCKS = 20

interface Prefix {
  key: string
  tokens: number
  marked: boolean
}

type Cached = Pick<Usage, "cacheRead" | "cacheWrite">

/** Splits a prompt's tokens by how they are billed, and stores in `cache` what the provider would. */
export function passThroughCache(
  cache: Set<string>,
  model: { id: string; cache: CacheKind },
  pieces: Piece[],
): Cached & Pick<Usage, "input"> {
  let key = model.id
  let tokens = 0
  const prefixes = pieces.map((piece) => {
    key = digest(key, fingerprint(piece))
    tokens += tokensOf(piece)
    return { key, tokens, marked: piece.marked === true }
  })
  const cacheable = prefixes.filter((prefix) => prefix.tokens >= SMALLEST_CACHED)
  const cached = KINDS[model.cache](cache, cacheable)
  return { input: tokens - cached.cacheRead - cached.cacheWrite, ...cached }
}

const KINDS: Record<CacheKind, (cache: Set<string>, prefixes: Prefix[]) => Cached> = {
  none: () => ({ cacheRead: 0, cacheWrite: 0 }),

  prefix(cache, prefixes) {
    const hit = prefixes.findLast((prefix) => cache.has(prefix.key))?.tokens ?? 0
    for (const prefix of prefixes) cache.add(prefix.key)
    return { cacheRead: hit - (hit % PREFIX_STEP), cacheWrite: 0 }
  },

  breakpoint(cache, prefixes) {
    const inReach = prefixes.filter((_, at) => prefixes.slice(at, at + LOOKBACK_BLOCKS).some((later) => later.marked))
    const cacheRead = inReach.findLast((prefix) => cache.has(prefix.key))?.tokens ?? 0
    const marks = prefixes.filter((prefix) => prefix.marked)
    for (const mark of marks) cache.add(mark.key)
    return { cacheRead, cacheWrite: (marks.at(-1)?.tokens ?? 0) - cacheRead }
  },
}
