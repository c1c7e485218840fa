// Remembers what a provider shows of a model, for every session and process.

import type { BillingState } from "../billing/billing.ts"
import { cacheLifetime } from "../billing/cache.ts"
import { modelSettingsFor } from "../config/resolve.ts"
import type { Settings } from "../config/schema.ts"
import { type Lesson, learnFromAccepted } from "../providers/lessons.ts"
import type { Model } from "../providers/model.ts"
import { basisOf, withLessons, withSettings } from "../providers/overrides.ts"
import type { Store } from "./store.ts"

/** A model as the host lists it, corrected by the user's settings and by what has been learnt. */
export const correctModel = (listed: Model, settings: Settings, store: Store): Model =>
  withLessons(withSettings(listed, modelSettingsFor(settings, listed.id)), store.read("model", listed.id))

export function remember(store: Store, model: Model, lesson: Lesson): void {
  const basis = basisOf(model)
  // Another session may have learnt something since this one looked the model up.
  const known = store.read("model", model.id)
  store.write("model", model.id, { ...(known?.basis === basis ? known : { basis }), ...lesson })
}

/** Remembers what the usage of a request has shown, which `after` has taken in and `before` has not. */
export function rememberUsage(store: Store, before: BillingState, after: BillingState): void {
  const { model, billed, cache } = after
  if (!model || !billed || billed === before.billed) return
  const corrected = learnFromAccepted(model, billed.prompt)
  if (corrected) remember(store, model, corrected)
  // A miss can be chance, so it only takes back a lifetime that was learnt. It never shortens the documented one.
  if (
    cache.coldAfter !== before.cache.coldAfter &&
    (cache.coldAfter ?? Infinity) < (model.lessons?.cacheLifetime ?? 0)
  ) {
    remember(store, model, { cacheLifetime: undefined })
  } else if (cache.warmAfter > before.cache.warmAfter && cache.warmAfter > cacheLifetime(model)) {
    remember(store, model, { cacheLifetime: cacheLifetime(model, cache) })
  }
}
