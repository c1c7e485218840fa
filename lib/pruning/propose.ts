// Asks each strategy that is switched on what could be cut.

import { hasCache } from "../billing/cache.ts"
import { ratesAt } from "../billing/prices.ts"
import { POLICY } from "../policy.ts"
import { createLifetimes } from "../strategies/lifetimes.ts"
import { refetchesIn } from "../strategies/refetches.ts"
import { refOf, type StrategyInput } from "../strategies/strategy.ts"
import { type Proposal, removesCall, STRATEGIES, STRATEGY_NAMES } from "../strategies/table.ts"
import { storedTokens } from "../transcript/transcript.ts"
import type { PruneInput } from "./input.ts"
import type { Veto } from "./protections.ts"

function commitCost({ model, billing }: PruneInput): keyof typeof POLICY.patience {
  if (!hasCache(model, billing.cache)) return "noCache"
  const { cacheRead, cacheWrite } = ratesAt(model, 0)
  return model.cache === "prefix" && cacheRead >= POLICY.cheapCommitsFrom * cacheWrite ? "cheapCommits" : "dearCommits"
}

export function strategyInputFor(input: PruneInput): StrategyInput {
  const { transcript, state, settings, model, billing } = input
  const isRemoved = (ref: string): boolean => removesCall(state.cuts.get(ref))
  const room = model.usable > 0 ? (model.usable - billing.overhead) / billing.scale : Number.POSITIVE_INFINITY
  const isCautious = input.isSubAgent && storedTokens(transcript) <= POLICY.subAgent.untilShare * room
  const patience = POLICY.patience[commitCost(input)] * (isCautious ? POLICY.subAgent.patience : 1)
  return {
    transcript,
    visible: transcript.calls.filter(({ facts, raw }) => !raw.cleared && !state.cuts.has(facts.ref)),
    isRemoved,
    lifetimes: createLifetimes({ transcript, isRemoved, refetches: refetchesIn(input), patience, room }),
    options: settings.strategies,
  }
}

/** What the strategies would cut and the veto allows, in the order of the history. */
export function propose(input: PruneInput, veto: Veto): Proposal[] {
  const strategyInput = strategyInputFor(input)
  const proposals = new Map<string, Proposal>()
  for (const reason of STRATEGY_NAMES.filter((name) => input.settings.strategies[name].enabled)) {
    for (const candidate of STRATEGIES[reason].find(strategyInput)) {
      const proposal = { ...candidate, reason }
      if (!proposals.has(refOf(proposal)) && !veto(proposal)) proposals.set(refOf(proposal), proposal)
    }
  }
  return [...proposals.values()].sort((a, b) => a.step.position - b.step.position)
}
