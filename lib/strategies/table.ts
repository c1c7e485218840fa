// Every reason for a cut. A row in `STRATEGIES` is all that a new strategy needs to get its settings and its figures.

import { deduplication } from "./deduplication.ts"
import { purgeErrors } from "./purge-errors.ts"
import { stale } from "./stale.ts"
import type { Candidate, CutKind, Effect, Strategy } from "./strategy.ts"
import { supersedeWrites } from "./supersede-writes.ts"

/** Asked in this order. The first to name a call gives the reason for its cut. */
export const STRATEGIES = { deduplication, supersedeWrites, stale, purgeErrors } satisfies Record<string, Strategy>

/** Cuts that no strategy proposes: the window forces them, or the user or the model asks for them. */
const OTHER_REASONS = {
  window: { effect: "digest", label: "window full" },
  media: { effect: "digest", label: "too many images" },
  sweep: { effect: "digest", label: "swept" },
  compress: { effect: "summary", label: "summarised" },
  discard: { effect: "drop", label: "dropped by the model" },
} satisfies Record<string, CutKind>

export type StrategyName = keyof typeof STRATEGIES
export type Reason = StrategyName | keyof typeof OTHER_REASONS

export const CUT_KINDS: Readonly<Record<Reason, CutKind>> = { ...STRATEGIES, ...OTHER_REASONS }
export const STRATEGY_NAMES = Object.keys(STRATEGIES) as StrategyName[]
export const REASONS = Object.keys(CUT_KINDS) as Reason[]

export type Proposal = Candidate & { reason: Reason }

export const effectOf = ({ reason }: { reason: Reason }): Effect => CUT_KINDS[reason].effect

/** Whether a cut or a proposal takes the whole call out of the request. */
export const removesCall = (cut: { reason: Reason } | undefined): boolean =>
  cut !== undefined && effectOf(cut) !== "arguments"
