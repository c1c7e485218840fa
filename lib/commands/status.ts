// Where a session stands now: the figures and the problems that several reports and the sidebar share.

import { promptSize } from "../billing/calibration.ts"
import { COST_FIELDS, type Costs } from "../billing/ledger.ts"
import { CURRENCIES, CURRENCY_NAMES, type Currency } from "../billing/prices.ts"
import { oneLine } from "../common/escape.ts"
import { formatDollars, formatShare, sentence } from "../common/format.ts"
import { tokensOf } from "../pruning/commit.ts"
import { whyPaused } from "../pruning/input.ts"
import { type PruneResult, pruneRequest } from "../pruning/prune.ts"
import { liveCuts } from "../pruning/release.ts"
import type { Engine } from "../session/engine.ts"
import type { SessionView } from "../session/view.ts"

export type Status = {
  /** Tokens of the next request, and the size at which the host compacts: 0 where that is unknown. */
  size: number
  usable: number
  /** Tokens that the cuts in force keep out of it. */
  cut: number
  waiting: { tokens: number; due: boolean; why: string }
  paused?: string
  costs: Costs
}

export const currenciesIn = (costs: Costs): Currency[] =>
  CURRENCIES.filter((currency) => costs[COST_FIELDS[currency][0]])

/** The net saving, which may be negative, in each currency that was spent: `$2.99 (37%), 13% of quota`. */
export function formatSaving(costs: Costs): string {
  const savings = currenciesIn(costs).map((currency) => {
    const [real = 0, unpruned = 0] = COST_FIELDS[currency].map((field) => costs[field])
    const share = formatShare(unpruned - real, unpruned)
    return currency === "money"
      ? `${formatDollars(unpruned - real)} (${share})`
      : `${share} of ${CURRENCY_NAMES[currency].toLowerCase()}`
  })
  return savings.join(", ") || "nothing"
}

/** `next` is the next request, as it would be pruned now. */
export function statusOf({ input }: SessionView, next: PruneResult = pruneRequest(input)): Status {
  const { billing, model, transcript } = input
  const { take, why } = next.decision
  const scaled = (cuts: readonly { tokens: number }[]): number => Math.round(billing.scale * tokensOf(cuts))
  return {
    size: transcript.replies.length > 0 || billing.billed ? promptSize(billing, next.uncommitted.tokens) : 0,
    usable: model.usable,
    cut: scaled(liveCuts(input)),
    waiting: { tokens: scaled(take.length > 0 ? take : next.waiting), due: take.length > 0, why },
    paused: whyPaused(input),
    costs: billing.ledger.sums,
  }
}

const standingDown = (reason: string): string => `Secateur is standing down: ${reason}.`
const ON_HOLD = "Nothing new is cut until the configuration is fixed and OpenCode is restarted."

/** What stops pruning in every session, if anything does. */
export function stoppageOf({ config, stoodDown }: Engine): string | undefined {
  const reason = stoodDown()
  return reason ? standingDown(reason) : config.suspended && `${config.suspended}\n${ON_HOLD}`
}

export function problemsOf({ config, store, host, stoodDown }: Engine, sessionID: string): string[] {
  const [reason, trouble] = [stoodDown(), store.trouble(sessionID)]
  return [
    ...(reason ? [standingDown(reason)] : []),
    ...(host.others?.problems ?? []),
    ...config.problems,
    ...(config.suspended ? [ON_HOLD] : []),
    ...(trouble ? [sentence(`this session's cuts are not being saved: ${oneLine(trouble)}`)] : []),
  ]
}

export const problemLines = (problems: readonly string[]): string[] => problems.map((problem) => `! ${problem}`)
