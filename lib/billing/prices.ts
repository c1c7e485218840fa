// The price of a request, and the currency that it is paid in. The schedule, the statistics and the forecast all take
// it from here. Costs in two currencies are never added up.

import { USUAL_READ_SHARE } from "../providers/caching.ts"
import type { Model, Tier } from "../providers/model.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"

/** Per token: dollars for a priced model, and tokens of plain input for any other. */
export type Rates = { input: number; cacheRead: number; cacheWrite: number; output: number }

const UNPRICED: Tier = { above: 0, input: 1e6, output: 5e6, cacheRead: 0, cacheWrite: 0 }

/** A local server's price is time: it reuses its prefix at once, and writes a token in the time it takes to read 20. */
const LOCAL_RATES: Rates = { input: 1, cacheRead: 0, cacheWrite: 1, output: 20 }

export const isPriced = (model: Model): boolean => model.tiers.length > 0

/** The tier that a prompt falls in prices all of it. */
export function ratesAt(model: Model, prompt: number): Rates {
  if (model.local) return LOCAL_RATES
  const tier = model.tiers.findLast(({ above }) => prompt > above) ?? model.tiers[0] ?? UNPRICED
  return {
    input: tier.input / 1e6,
    cacheRead: (tier.cacheRead || tier.input * USUAL_READ_SHARE) / 1e6,
    // A listed price below that of input is a fee for storage, not the price of sending a token afresh.
    cacheWrite: Math.max(tier.cacheWrite, tier.input) / 1e6,
    output: tier.output / 1e6,
  }
}

export function costOf(model: Model, usage: Usage): number {
  const rates = ratesAt(model, promptTokens(usage))
  return (
    usage.input * rates.input +
    usage.cacheRead * rates.cacheRead +
    usage.cacheWrite * rates.cacheWrite +
    (usage.output + usage.reasoning) * rates.output
  )
}

/** The price of a prompt of which `cached` tokens are read from the cache, and the rest is written to it. */
export const promptCost = (model: Model, prompt: number, cached: number): number =>
  costOf(model, { input: 0, cacheRead: cached, cacheWrite: prompt - cached, output: 0, reasoning: 0 })

/**
 * The usage that `real` would have had with a prompt of another size. `cached` of its tokens are read from the cache,
 * and the rest are billed as plain input or as cache writes, whichever the new tokens of `real` were.
 */
export function billLike(real: Usage, prompt: number, cached: number): Usage {
  const cacheRead = Math.max(0, Math.min(prompt, Math.round(cached)))
  const input = real.cacheWrite > 0 ? Math.min(real.input, prompt - cacheRead) : prompt - cacheRead
  return { ...real, input, cacheRead, cacheWrite: prompt - cacheRead - input }
}

export const CURRENCIES = ["money", "quota", "time"] as const

/** Money is counted in dollars, and the others in tokens of plain input. */
export type Currency = (typeof CURRENCIES)[number]

export const currencyOf = (model: Model): Currency => (model.local ? "time" : isPriced(model) ? "money" : "quota")

export const CURRENCY_NAMES: Record<Currency, string> = { money: "Money", quota: "Quota", time: "Local time" }

export const WHAT_IS_COUNTED: Record<Currency, string | undefined> = {
  money: undefined,
  quota: "Quota is for models with no price, such as subscriptions: tokens weighted as providers usually bill them.",
  time: "Local time is for models on your own hardware: tokens weighted by the time that they take.",
}
