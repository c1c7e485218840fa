// The figures of a session: counts and sums, as they were and as they would have been with no plugin.

import { z } from "zod"
import { sum } from "../common/numbers.ts"
import type { Model } from "../providers/model.ts"
import { REASONS, type Reason } from "../strategies/table.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import type { UnprunedEstimate } from "./baseline.ts"
import { type Currency, costOf, currencyOf } from "./prices.ts"

const count = z.number().default(0)

const costsSchema = z.object({
  dollars: count,
  unprunedDollars: count,
  quota: count,
  unprunedQuota: count,
  time: count,
  unprunedTime: count,
})

export type Costs = Partial<z.infer<typeof costsSchema>>

/** Where each currency is counted: the real cost, and the cost with no plugin. */
export const COST_FIELDS = {
  money: ["dollars", "unprunedDollars"],
  quota: ["quota", "unprunedQuota"],
  time: ["time", "unprunedTime"],
} as const satisfies Record<Currency, (keyof Costs)[]>

const sumsSchema = costsSchema.extend({
  /** Requests for summaries included. */
  requests: z.number(),
  unprunedRequests: count,
  /** Prompt tokens, and those of them that were read from the cache. */
  sent: z.number(),
  unpruned: z.number(),
  cacheRead: z.number(),
  unprunedCacheRead: count,
  compactions: count,
  /** How many more the host would have made with no plugin. */
  compactionsAvoided: z.number(),
  recalls: z.number(),
  /** Files that the model read again, and edits that failed, after the file's text was cut. */
  rereads: count,
  failedEdits: count,
})

export const totalsSchema = z.object({
  sums: sumsSchema,
  /** Tokens cut and not brought back, by reason. */
  cut: z.partialRecord(z.enum(REASONS), z.number()),
  /** Tokens that tidying took out of results before they were first sent. */
  tidied: count,
  /** The costs of the session's last week, by `dayOf`. */
  days: z.record(z.string(), z.partialRecord(costsSchema.keyof(), z.number())).default({}),
})

export const ledgerSchema = totalsSchema.extend({
  /** Sent and unpruned size of every `stride`th request, and of the last. */
  trend: z.array(z.tuple([z.number(), z.number()])),
  stride: z.number().positive(),
})

export type Sums = z.infer<typeof sumsSchema>
export type Totals = z.infer<typeof totalsSchema>
export type Ledger = z.infer<typeof ledgerSchema>

export const NO_TOTALS: Totals = totalsSchema.parse({
  sums: { requests: 0, sent: 0, unpruned: 0, cacheRead: 0, compactionsAvoided: 0, recalls: 0 },
  cut: {},
})
export const EMPTY_LEDGER: Ledger = { ...NO_TOTALS, trend: [], stride: 1 }

const TREND_POINTS = 48

export const DAYS_KEPT = 7

/** Days since the epoch, by the local calendar. */
const dayOf = (time: number): number => Math.floor((time / 60_000 - new Date(time).getTimezoneOffset()) / (24 * 60))

function added<Key extends string, Numbers extends Partial<Record<Key, number>>>(a: Numbers, b: Numbers): Numbers {
  const total: Partial<Record<Key, number>> = { ...a }
  for (const key of Object.keys(b) as Key[]) total[key] = (a[key] ?? 0) + (b[key] ?? 0)
  return total as Numbers
}

export function costsIn(currency: Currency, real: number, unpruned: number): Costs {
  const [field, unprunedField] = COST_FIELDS[currency]
  return { [field]: real, [unprunedField]: unpruned }
}

export const addCosts = (costs: readonly Costs[]): Costs => costs.reduce(added, {})

function addDays(a: Totals["days"], b: Totals["days"]): Totals["days"] {
  const days = { ...a }
  for (const [day, costs] of Object.entries(b)) days[day] = added(a[day] ?? {}, costs)
  return days
}

function lastDays(days: Totals["days"], count: number, now: number): Totals["days"] {
  const first = dayOf(now) - count + 1
  return Object.fromEntries(Object.entries(days).filter(([day]) => Number(day) >= first))
}

/** The costs of the last `count` days, today included. */
export const recentCosts = ({ days }: Totals, count: number, now: number): Costs =>
  addCosts(Object.values(lastDays(days, count, now)))

export const addTotals = (a: Totals, b: Totals): Totals => ({
  sums: added(a.sums, b.sums),
  cut: added(a.cut, b.cut),
  tidied: a.tidied + b.tidied,
  days: addDays(a.days, b.days),
})

/** Cuts are counted by our estimate; `scale` turns that into the count of the session's own model. */
export function withScaledCuts<Counted extends Totals>(totals: Counted, scale: number): Counted {
  const cut = Object.entries(totals.cut).map(([reason, tokens]) => [reason, scale * tokens])
  return { ...totals, cut: Object.fromEntries(cut), tidied: scale * totals.tidied }
}

/** A real request, with the request for a summary that came just before it, if one did. */
export type BilledRequest = { model: Model; time: number; usage: Usage; summaries: Usage[]; recalls: number }

export const totalCost = (model: Model, bills: readonly Usage[]): number =>
  sum(bills.map((bill) => costOf(model, bill)))

export function addRequest(ledger: Ledger, request: BilledRequest, unpruned: UnprunedEstimate): Ledger {
  const { model, time, usage, summaries, recalls } = request
  const bills = [...summaries, usage]
  const unprunedBills = [...unpruned.summaries, ...unpruned.steps]
  const costs = costsIn(currencyOf(model), totalCost(model, bills), totalCost(model, unprunedBills))
  const sums = added(ledger.sums, {
    ...NO_TOTALS.sums,
    ...costs,
    requests: bills.length,
    unprunedRequests: unprunedBills.length,
    sent: sum(bills.map(promptTokens)),
    unpruned: sum(unprunedBills.map(promptTokens)),
    cacheRead: sum(bills.map(({ cacheRead }) => cacheRead)),
    unprunedCacheRead: sum(unprunedBills.map(({ cacheRead }) => cacheRead)),
    compactions: summaries.length,
    compactionsAvoided: unpruned.summaries.length - summaries.length,
    recalls,
    rereads: unpruned.rereads,
    failedEdits: unpruned.failedEdits,
  })
  const days = addDays(lastDays(ledger.days, DAYS_KEPT, time), { [dayOf(time)]: costs })
  const point: [number, number] = [promptTokens(usage), Math.round(unpruned.baseline.run.prompt)]
  const trend = [...ledger.trend.slice(0, Math.floor(ledger.sums.requests / ledger.stride)), point]
  if (trend.length <= TREND_POINTS) return { ...ledger, sums, days, trend }
  const thinned = trend.filter((_, at) => at % 2 === 1 || at === TREND_POINTS)
  return { ...ledger, sums, days, trend: thinned, stride: 2 * ledger.stride }
}

type CountedCuts = ReadonlyMap<string, { ref: string; reason: Reason; tokens: number }>

/** Counts what was cut and brought back between two states. */
export function countCuts(ledger: Ledger, before: CountedCuts, after: CountedCuts): Ledger {
  if (before === after) return ledger
  const cut = { ...ledger.cut }
  const count = (from: CountedCuts, other: CountedCuts, sign: number): void => {
    for (const own of from.values()) {
      // A fork can bring back what its parent cut, which this ledger never counted.
      if (other.get(own.ref) !== own) cut[own.reason] = Math.max(0, (cut[own.reason] ?? 0) + sign * own.tokens)
    }
  }
  count(before, after, -1)
  count(after, before, 1)
  return { ...ledger, cut }
}
