// Notices another pruner by what it does: results that earlier requests carried whole go missing, or shrink to a stub.
// Other kinds of plugin do not look like that: masking secrets barely changes a result's size, adding rules makes it
// larger, and truncating shortens it from the first time that it is sent.

import { setNewest } from "../common/recent.ts"
import { POLICY } from "../policy.ts"
import type { Engine } from "../session/engine.ts"
import type { OtherPlugins } from "../session/host.ts"
import { besidePruner, suspects } from "./other-plugins.ts"

/** The characters of each tool result in a request, oldest first, under a key that stays the same between requests. */
export type ResultSizes = ReadonlyMap<string, number>

export type WatchedRequest = {
  /** Changes with each compaction, after which old results are missing for a good reason. */
  epoch: string | undefined
  /** As the plugins before us left them, and as we did. */
  received: ResultSizes
  passedOn: ResultSizes
  /** Measures the request again, once the plugins after us have had it. */
  measure(): ResultSizes
}

export type PrunerWatch = {
  passed(sessionID: string, request: WatchedRequest): void
  /** Call it once every plugin has had the request. */
  sending(sessionID: string): void
}

const { largeChars, stubShare, prunedResults } = POLICY.otherPruner
const SESSIONS_WATCHED = 64

/** Adds the request's new results to `firstSizes`, and counts the old ones that something else has taken out. */
function countPruned(firstSizes: Map<string, number>, { received, passedOn, measure }: WatchedRequest): number {
  const sent = measure()
  const sizes = new Map<string, number>()
  let newest = ""
  for (const [key, size] of received) {
    newest = key
    const left = passedOn.get(key) ?? 0
    // What we have cut ourselves shows nothing of the plugins after us.
    if (size < largeChars || left >= largeChars) sizes.set(key, left > 0 ? (size * (sent.get(key) ?? 0)) / left : size)
  }
  let [pruned, missing] = [0, 0]
  for (const [key, first] of firstSizes) {
    const isLarge = first >= largeChars
    if (!received.has(key)) missing += isLarge ? 1 : 0
    else {
      // An undo takes results off the end, so only those before one that is still there count.
      pruned += missing + (isLarge && (sizes.get(key) ?? first) < stubShare * first ? 1 : 0)
      missing = 0
    }
  }
  // Whatever an undo took must not count once later results follow it.
  for (const key of [...firstSizes.keys()].reverse()) {
    if (received.has(key)) break
    firstSizes.delete(key)
  }
  // A zero holds a result's place until its size is known. The newest may carry a reminder that moves on to the next.
  for (const key of received.keys()) {
    if (!firstSizes.get(key)) firstSizes.set(key, key === newest ? 0 : (sizes.get(key) ?? 0))
  }
  return pruned
}

export function createPrunerWatch(engine: Engine, others: OtherPlugins): PrunerWatch {
  const pending = new Map<string, WatchedRequest>()
  const watched = new Map<string, { epoch: WatchedRequest["epoch"]; firstSizes: Map<string, number> }>()
  return {
    passed: (sessionID, request) => void pending.set(sessionID, request),
    sending(sessionID) {
      const request = pending.get(sessionID)
      if (!request) return
      pending.delete(sessionID)
      const known = watched.get(sessionID)
      const record = known && known.epoch === request.epoch ? known : { epoch: request.epoch, firstSizes: new Map() }
      setNewest(watched, sessionID, record, SESSIONS_WATCHED)
      if (countPruned(record.firstSizes, request) >= prunedResults && !engine.stoodDown()) {
        engine.standDown(besidePruner(`${suspects(others)} takes old results out of requests`))
      }
    },
  }
}
