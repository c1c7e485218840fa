// What a model is paid in, and how reports name it. Costs in two currencies are never added up.

import type { Model } from "../providers/model.ts"
import { isPriced } from "./prices.ts"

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
