// Works out which settings apply: one layer over another, for one agent or model, and limits as counts of tokens.

import { POLICY } from "../policy.ts"
import { modelMatcher } from "./matchers.ts"
import type { Limit, ModelSettings, Settings } from "./schema.ts"

type Tree = Record<string, unknown>

const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null

/** The value of an own key. An agent may well be called "constructor". */
export function own(tree: unknown, key: string): unknown {
  return isTree(tree) && Object.hasOwn(tree, key) ? tree[key] : undefined
}

/** Objects merge, lists add up (so that no file drops a protection), and anything else is replaced. Neither is changed. */
export function overlay<T>(base: T, over: unknown): T {
  if (Array.isArray(over)) return [...new Set([...(Array.isArray(base) ? base : []), ...over])] as T
  if (!isTree(over)) return over as T
  const changed = Object.entries(over).map(([key, value]) => [key, overlay(own(base, key), value)])
  return { ...base, ...Object.fromEntries(changed) }
}

/** Wraps `make` so that the same settings and key always give the same object. */
function memoised<Value>(make: (settings: Settings, key: string) => Value): typeof make {
  const known = new WeakMap<Settings, Map<string, Value>>()
  return (settings, key) => {
    const byKey = known.get(settings) ?? new Map<string, Value>()
    const value = byKey.get(key) ?? make(settings, key)
    known.set(settings, byKey.set(key, value))
    return value
  }
}

/** The entries under `models` that match a model named as `provider/model`, one over another. */
export const modelSettingsFor = memoised<ModelSettings>(({ models }, id) =>
  Object.entries(models).reduce(
    (merged, [glob, entry]) => (modelMatcher(glob)(id) ? overlay(merged, entry) : merged),
    {},
  ),
)

const forAgent = memoised((settings, name) => {
  const overrides = own(settings.agents, name)
  return overrides ? overlay(settings, overrides) : settings
})

const forModel = memoised((settings, id) =>
  modelSettingsFor(settings, id).enabled === false ? { ...settings, enabled: false } : settings,
)

/** The same agent and model always get the same object, so callers can key their own caches on it. */
export const settingsFor = (settings: Settings, agentName: string | undefined, model = ""): Settings =>
  forModel(forAgent(settings, agentName?.trim().toLowerCase() ?? ""), model)

/** Whether `subagents.prune` takes in the children that run as this agent. */
export const coversAgent = ({ prune }: Settings["subagents"], agent: string): boolean =>
  Array.isArray(prune) ? prune.some((name) => name.toLowerCase() === agent.trim().toLowerCase()) : prune

export const prunesSubAgent = (settings: Settings, agent: string, model?: string): boolean =>
  coversAgent(settings.subagents, agent) && settingsFor(settings, agent, model).enabled

/** A share of a window of unknown size, which the host reports as 0, is no limit at all: `Infinity`. */
export function tokenLimit(limit: Limit, window: number): number {
  if (typeof limit === "number") return limit
  return window > 0 ? Math.floor((window * Number.parseFloat(limit)) / 100) : Number.POSITIVE_INFINITY
}

/** The limit that the user wrote for a model named as `provider/model`, if any. */
export const writtenLimit = ({ compress }: Settings, model: string): Limit | undefined =>
  (own(compress.modelMaxLimits, model.toLowerCase()) as Limit | undefined) ?? compress.maxContextLimit

/** The size that the context is meant to stay under. */
export const contextLimit = (settings: Settings, model: string, window: number): number =>
  tokenLimit(writtenLimit(settings, model) ?? `${100 * POLICY.limit.defaultShare}%`, window)
