// Where a session stands now: the figures and the problems that several reports and the sidebar share.

import { promptSize } from "../billing/calibration.ts"
import type { Sums } from "../billing/ledger.ts"
import { oneLine } from "../common/escape.ts"
import { formatDollars, formatShare, formatTokens, seen, sentence } from "../common/format.ts"
import { tokensOf } from "../pruning/commit.ts"
import { whyPaused } from "../pruning/input.ts"
import { type PruneResult, pruneRequest } from "../pruning/prune.ts"
import { liveCuts } from "../pruning/release.ts"
import type { Engine } from "../session/engine.ts"
import type { SessionView } from "../session/view.ts"

/** Net, and so possibly negative. `dollars` is absent where no request had known prices. */
export type Saving = { tokens: number; dollars?: number; share: string }

export type Status = {
  /** Tokens of the next request, and the size at which the host compacts: 0 where that is unknown. */
  size: number
  usable: number
  /** Tokens that the cuts in force keep out of it. */
  cut: number
  waiting: { tokens: number; due: boolean; why: string }
  paused?: string
  saving: Saving
}

export function savingOf({ sent, unpruned, dollars, unprunedDollars }: Sums): Saving {
  const tokens = unpruned - sent
  if (dollars === 0) return { tokens, share: formatShare(tokens, unpruned) }
  const saved = unprunedDollars - dollars
  return { tokens, dollars: saved, share: formatShare(saved, unprunedDollars) }
}

export const formatSaving = ({ tokens, dollars, share }: Saving): string =>
  `${dollars === undefined ? `${formatTokens(tokens)} tokens` : formatDollars(dollars)} (${share})`

export function comparisonLines({
  sent,
  unpruned,
  dollars,
  unprunedDollars,
  compactionsAvoided,
}: Sums): (string | false)[] {
  return [
    dollars > 0 && `Cost: ${formatDollars(dollars)}, against ${formatDollars(unprunedDollars)} unpruned`,
    `Sent: ${formatTokens(sent)} tokens, against ${formatTokens(unpruned)} unpruned`,
    compactionsAvoided > 0 && `Unpruned assumes ${seen(compactionsAvoided, "compaction")} by OpenCode.`,
  ]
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
    saving: savingOf(billing.ledger.sums),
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
