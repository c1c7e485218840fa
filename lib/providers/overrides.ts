// Corrects what the host lists of a model: first by the user's `models` setting, then by what its provider has shown.

import type { ModelSettings } from "../config/schema.ts"
import { MINUTE } from "./caching.ts"
import { type Lessons, type Model, usablePartOf } from "./model.ts"

/** The model with another window. The host still compacts at its listed size, which is too late for a smaller one. */
function withWindow(model: Model, window: number, usable: number): Model {
  const hostCompacts = model.hostCompacts && model.usable <= usable
  return { ...model, window, usable: hostCompacts ? model.usable : usable, hostCompacts }
}

export function withSettings(listed: Model, { reasoning, window, cacheMinutes, prices }: ModelSettings): Model {
  const resized = window && window !== listed.window
  const model = { ...(resized ? withWindow(listed, window, usablePartOf(window)) : listed) }
  if (reasoning) model.reasoning = reasoning
  if (cacheMinutes) model.cacheLifetime = model.cacheGuarantee = cacheMinutes * MINUTE
  if (!prices) return model
  const tier = { above: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...listed.tiers[0], ...prices }
  return tier.input > 0 ? { ...model, tiers: [tier], local: false } : { ...model, tiers: [] }
}

/** The listed values that lessons correct, stored with them so that a change of the listing shows. */
export const basisOf = (model: Model): string => model.lessons?.basis ?? `${model.window} ${model.reasoning}`

/** Lessons are void once the user or the catalogue has changed what they corrected. */
export function withLessons(listed: Model, lessons: Lessons | undefined): Model {
  if (!lessons || lessons.basis !== basisOf(listed)) return listed
  const { length, bindsReasoning, cacheLifetime } = lessons
  const model = { ...(length ? withWindow(listed, length.window, length.usable) : listed), lessons }
  if (bindsReasoning) model.reasoning = "bound"
  if (cacheLifetime) model.cacheLifetime = Math.max(cacheLifetime, listed.cacheLifetime ?? 0)
  return model
}
