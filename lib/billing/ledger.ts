// The figures of a session: counts and sums, net of rewrites, our own prompt and recalls.

import { z } from "zod"
import type { Model } from "../providers/model.ts"
import { REASONS, type Reason } from "../strategies/table.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import type { Unpruned } from "./baseline.ts"
import { dollarsOf } from "./prices.ts"

const sumsSchema = z.object({
  requests: z.number(),
  /** Prompt tokens, as sent and as they would have been with no plugin. */
  sent: z.number(),
  unpruned: z.number(),
  cacheRead: z.number(),
  /** Over the requests to models with known prices. */
  dollars: z.number(),
  unprunedDollars: z.number(),
  recalls: z.number(),
  /** Compactions that the host would have made with no plugin. */
  compactionsAvoided: z.number(),
})

export const totalsSchema = z.object({
  sums: sumsSchema,
  /** Tokens cut and not brought back, by reason. */
  cut: z.partialRecord(z.enum(REASONS), z.number()),
  /** Tokens that tidying took out of results before they were first sent. */
  tidied: z.number().default(0),
})

export const ledgerSchema = totalsSchema.extend({
  /** Sent and unpruned size of every `stride`th request, and of the last. */
  trend: z.array(z.tuple([z.number(), z.number()])),
  stride: z.number().positive(),
})

export type Sums = z.infer<typeof sumsSchema>
export type Totals = z.infer<typeof totalsSchema>
export type Ledger = z.infer<typeof ledgerSchema>

const NO_SUMS: Sums = {
  requests: 0,
  sent: 0,
  unpruned: 0,
  cacheRead: 0,
  dollars: 0,
  unprunedDollars: 0,
  recalls: 0,
  compactionsAvoided: 0,
}

export const NO_TOTALS: Totals = { sums: NO_SUMS, cut: {}, tidied: 0 }
export const EMPTY_LEDGER: Ledger = { ...NO_TOTALS, trend: [], stride: 1 }

const TREND_POINTS = 48

function added<Key extends string, Numbers extends Partial<Record<Key, number>>>(a: Numbers, b: Numbers): Numbers {
  const total: Partial<Record<Key, number>> = { ...a }
  for (const key of Object.keys(b) as Key[]) total[key] = (a[key] ?? 0) + (b[key] ?? 0)
  return total as Numbers
}

export const addTotals = (a: Totals, b: Totals): Totals => ({
  sums: added(a.sums, b.sums),
  cut: added(a.cut, b.cut),
  tidied: a.tidied + b.tidied,
})

/** Cuts are counted by our estimate; `scale` turns that into the count of the session's own model. */
export function withScaledCuts<Counted extends Totals>(totals: Counted, scale: number): Counted {
  const cut = Object.entries(totals.cut).map(([reason, tokens]) => [reason, scale * tokens])
  return { ...totals, cut: Object.fromEntries(cut), tidied: scale * totals.tidied }
}

export type BilledRequest = Unpruned & { model: Model; usage: Usage; recalls: number }

export function addRequest(
  ledger: Ledger,
  { model, usage, recalls, unprunedUsage, baseline, compacts }: BilledRequest,
): Ledger {
  const sums = added(ledger.sums, {
    requests: 1,
    sent: promptTokens(usage),
    unpruned: unprunedUsage ? promptTokens(unprunedUsage) : 0,
    cacheRead: usage.cacheRead,
    dollars: dollarsOf(model, usage),
    unprunedDollars: dollarsOf(model, unprunedUsage),
    recalls,
    compactionsAvoided: compacts ? 1 : 0,
  })
  const point: [number, number] = [promptTokens(usage), baseline.prompt]
  const trend = [...ledger.trend.slice(0, Math.floor(ledger.sums.requests / ledger.stride)), point]
  return trend.length > TREND_POINTS
    ? {
        ...ledger,
        sums,
        trend: trend.filter((_, at) => at % 2 === 1 || at === TREND_POINTS),
        stride: 2 * ledger.stride,
      }
    : { ...ledger, sums, trend }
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
