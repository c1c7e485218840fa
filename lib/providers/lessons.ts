// Works out what a refused request, or one that was accepted against expectation, shows about a model.

import { POLICY } from "../policy.ts"
import { CHARS_PER_TOKEN } from "../transcript/tokens.ts"
import type { MediaAmount } from "./media.ts"
import { type Lessons, type Model, usablePartOf } from "./model.ts"
import type { Rejection } from "./rejection.ts"

type RejectedRequest = {
  model: Model
  /** Our estimate of its prompt, and the size of the last prompt that was accepted, or 0. */
  tokens: number
  accepted: number
  media: MediaAmount
  /** Whether we have changed this session's history. */
  edited: boolean
}

export type Lesson = Omit<Lessons, "basis">

/** A size that should be accepted: the last one that was, or a share of the refused one if that is larger. */
const safeBelow = (refused: number, accepted = 0): number =>
  Math.max(accepted < refused ? accepted : 0, Math.floor(POLICY.learning.shareOfRefused * refused))

function lengthLesson(
  { model, tokens, accepted }: RejectedRequest,
  { window, prompt = tokens, output = 0 }: { window?: number; prompt?: number; output?: number },
): Lesson | undefined {
  // Where the room asked for the reply takes nearly the whole window, the fault is in the limit on output.
  if (window && output > POLICY.learning.shareOfRefused * window) return undefined
  const stated = window ? Math.min(usablePartOf(window), window - output) : Number.POSITIVE_INFINITY
  const wasKnownTooLong = model.usable > 0 && prompt >= model.usable
  if (wasKnownTooLong && !(window && (window < model.window || window - output < model.usable))) return undefined
  // Some providers count the room for the reply and do not say so. Then only the refused size tells.
  const usable = stated < prompt ? stated : safeBelow(prompt, accepted)
  return { length: { window: window ?? prompt, usable } }
}

/** Undefined where the refusal shows nothing new about the model. */
export function learnFromRejection(rejection: Rejection, request: RejectedRequest): Lesson | undefined {
  const { tokens, media, edited } = request
  switch (rejection.reason) {
    case "thinking":
      return rejection.bound || edited ? { bindsReasoning: true } : undefined
    case "length":
      return lengthLesson(request, rejection)
    case "images": {
      const { most = media.count } = rejection
      // Documents count by their pages, so a request can be refused with fewer files than the limit.
      return media.count > 1 ? { mediaCount: most < media.count ? most : safeBelow(media.count) } : undefined
    }
    case "bytes":
      if (media.bytes < CHARS_PER_TOKEN * tokens) return lengthLesson(request, {})
      return { mediaBytes: safeBelow(Math.min(media.bytes, rejection.most ?? media.bytes)) }
  }
}

/** How a prompt of `tokens` that was accepted corrects the window that was learnt, if it does. */
export function learnFromAccepted({ lessons }: Model, tokens: number): Lesson | undefined {
  if (!lessons?.length || tokens <= lessons.length.usable) return undefined
  const { window } = lessons.length
  return { length: tokens > window ? undefined : { window, usable: tokens } }
}
