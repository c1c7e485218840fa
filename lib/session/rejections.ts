// Reacts when a provider refuses a session's request, so that the next one is not refused for the same reason.

import { isPlausibleGrowth, promptSize } from "../billing/calibration.ts"
import { traceOf } from "../common/errors.ts"
import { learnFromRejection } from "../providers/lessons.ts"
import { type ProviderError, type Rejection, readRejection } from "../providers/rejection.ts"
import type { PruneInput } from "../pruning/input.ts"
import { pruneRequest } from "../pruning/prune.ts"
import { remember } from "./lessons.ts"
import type { Session } from "./sessions.ts"
import type { Runtime } from "./setup.ts"
import { withView } from "./view.ts"

/** Changes what this session alone holds against the next request. */
function amendSession({ sessions }: Runtime, session: Session, rejection: Rejection, sent: number): void {
  const { state, billing } = session
  // After an edit, a model that binds its reasoning is sent none of what came before.
  if (rejection.reason === "thinking") sessions.saveState(session, { ...state, edited: true })
  if (rejection.reason !== "length" || !rejection.prompt) return
  const counted = rejection.prompt - billing.overhead
  if (counted > billing.scale * sent && isPlausibleGrowth(sent, counted)) {
    sessions.saveBilling(session, { ...billing, scale: counted / sent })
  }
}

/** Whether the next request would be smaller than the one of `sent` tokens, and would fit the window. */
function wouldPass(input: PruneInput, sent: number): boolean {
  const { request, billing } = pruneRequest(input)
  return request.tokens < sent && promptSize(billing, request.tokens) < (input.model.usable || Number.POSITIVE_INFINITY)
}

/**
 * Learns from an error of the session's last request, and resolves to whether it is worth sending the request again.
 * That takes a smaller request each time, so retries come to an end. Never rejects.
 */
export async function handleRejection(runtime: Runtime, sessionID: string, error: ProviderError): Promise<boolean> {
  const { sessions, store, log } = runtime
  const rejection = readRejection(error)
  if (!rejection) return false
  try {
    const session = await sessions.open(sessionID)
    const { lastStep, billing, state } = session
    const { model, pending, billed } = billing
    if (!lastStep || !model || !pending) return false
    // A host can report one error in several ways.
    session.lastStep = undefined
    const tokens = promptSize(billing, pending.sent)
    const request = { model, tokens, accepted: billed?.prompt ?? 0, media: lastStep.media, edited: state.editedAt > 0 }
    const lesson = learnFromRejection(rejection, request)
    log.warn("provider", `${model.id} refused a request: ${JSON.stringify({ ...rejection, tokens, lesson })}`)
    if (lesson) remember(store, model, lesson)
    amendSession(runtime, session, rejection, pending.sent)
    return await withView(runtime, sessionID, ({ input }) => wouldPass(input, pending.sent))
  } catch (failure) {
    log.error("engine", `could not react to a refused request: ${traceOf(failure)}`)
    return false
  }
}
