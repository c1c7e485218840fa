// Works out a model's prices from what its requests were recorded to cost.

import { sum } from "../common/numbers.ts"
import { USUAL_READ_SHARE } from "../providers/caching.ts"
import type { Tier } from "../providers/model.ts"
import type { Usage } from "../transcript/message.ts"

export type Charge = { usage: Usage; dollars: number }

/** Input, cache reads, cache writes and output, with their usual prices against input. */
const USUAL_SHARES = [1, USUAL_READ_SHARE, 1.25, 5]

const millionsIn = ({ input, cacheRead, cacheWrite, output, reasoning }: Usage): number[] =>
  [input, cacheRead, cacheWrite, output + reasoning].map((tokens) => tokens / 1e6)

const ROUNDS = 500

/** A price never falls below this share of the first guess, since zero would mean unknown. */
const LEAST_SHARE = 0.01

const dot = (a: readonly number[], b: readonly number[]): number => sum(a.map((value, at) => value * (b[at] ?? 0)))

/**
 * The prices that fit the charges best, by least squares, solved for one price at a time. The search starts from the
 * usual proportions, which therefore stand where there are too few charges to tell. Empty where nothing was charged.
 */
export function impliedTiers(charges: readonly Charge[]): Tier[] {
  const paid = charges.filter(({ dollars }) => dollars > 0)
  if (paid.length === 0) return []
  const dollars = paid.map((charge) => charge.dollars)
  const columns = USUAL_SHARES.map((_, kind) => paid.map(({ usage }) => millionsIn(usage)[kind] ?? 0))
  const level = sum(dollars) / dot(columns.map(sum), USUAL_SHARES)
  const equations = columns.map((column, kind) => ({
    products: columns.map((other) => dot(column, other)),
    target: dot(column, dollars),
    least: LEAST_SHARE * level * (USUAL_SHARES[kind] ?? 0),
  }))
  const prices = USUAL_SHARES.map((share, kind) => (kind === 0 || equations[kind]?.target ? level * share : 0))
  for (let round = 0; round < ROUNDS; round++) {
    equations.forEach(({ products, target, least }, kind) => {
      if (target === 0) return
      prices[kind] = Math.max(least, (prices[kind] ?? 0) + (target - dot(products, prices)) / (products[kind] ?? 1))
    })
  }
  const [input = 0, cacheRead = 0, cacheWrite = 0, output = 0] = prices
  return [{ above: 0, input, cacheRead, cacheWrite, output }]
}
