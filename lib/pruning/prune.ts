// One request from start to end, as a pure function. Live requests, reports and the forecast all go through it.

import { recordRequest, recordUsage } from "../billing/billing.ts"
import { hasCache } from "../billing/cache.ts"
import { countCuts } from "../billing/ledger.ts"
import { fingerprint } from "../common/fingerprint.ts"
import type { Settings } from "../config/schema.ts"
import { POLICY } from "../policy.ts"
import { refOf, type StrategyInput } from "../strategies/strategy.ts"
import { type Proposal, removesCall, STRATEGIES, STRATEGY_NAMES } from "../strategies/table.ts"
import { commit, estimateSavings, type SizedProposal, tokensOf } from "./commit.ts"
import type { PruneInput, SessionRecords } from "./input.ts"
import { createVeto, type Veto } from "./protections.ts"
import { releaseInvalidCuts } from "./release.ts"
import { dueReminder } from "./reminders.ts"
import { type RenderedRequest, renderRequest } from "./render.ts"
import { type Decision, schedule } from "./schedule.ts"
import { markEditSent } from "./state.ts"

export type PruneResult = SessionRecords & {
  /** The request to send, and the request as it would be had nothing been committed now. */
  request: RenderedRequest
  uncommitted: RenderedRequest
  decision: Decision
  /** What could be cut and is still in the request. */
  waiting: readonly SizedProposal[]
}

/** Returns the request's edits and the session's new records. It changes nothing, so a report may call it too. */
export function pruneRequest(given: PruneInput): PruneResult {
  // 1. Learn from what the provider billed for the last request.
  const input = { ...given, billing: recordUsage(given.billing, given) }

  // 2. Take back the cuts that an undo, another agent or new settings have made wrong.
  const settingsHash = hashOf(input.settings)
  const rulesChanged = input.billing.agent !== input.agent || input.billing.settings !== settingsHash
  input.state = releaseInvalidCuts(input, rulesChanged)
  let rewrites = input.state.edited
  let state = markEditSent(input, input.state)
  const uncommitted = renderRequest({ ...input, state })

  // 3. Strategies propose, and protections veto.
  const veto = createVeto(input)
  let waiting = estimateSavings(input, propose(input, veto))

  // 4. The schedule commits a batch, or waits.
  let decision = schedule(input, waiting, uncommitted)
  let request = uncommitted

  // 5. Render the commit. It stands only if the request does get smaller.
  if (decision.take.length > 0) {
    const committed = markEditSent(input, commit(input, decision.take, decision))
    const smaller = renderRequest({ ...input, state: committed })
    if (smaller.tokens < uncommitted.tokens) {
      waiting = waiting.filter((left) => committed.cuts.get(refOf(left)) === state.cuts.get(refOf(left)))
      ;[state, request, rewrites] = [committed, smaller, true]
    } else decision = { ...decision, take: [], why: "their markers would be no smaller than they are" }
  }

  // 6. Remind the model to compress, if the context stays too large even once all that waits is cut.
  const reminder = dueReminder({ ...input, state }, request.tokens - tokensOf(waiting))
  if (reminder) {
    state = { ...state, reminders: [...state.reminders, reminder] }
    request = renderRequest({ ...input, state })
  }

  // 7. Note what is sent, to be compared with the provider's bill next time.
  const ledger = countCuts(input.billing.ledger, given.state.cuts, state.cuts)
  const billing = { ...recordRequest(input.billing, input, request.tokens, rewrites), ledger, settings: settingsHash }
  return { state, billing, request, uncommitted, decision, waiting }
}

/** What the strategies that are switched on would cut and no protection vetoes, in the order of the history. */
function propose(input: PruneInput, veto: Veto): Proposal[] {
  const { transcript, state, settings, model, billing } = input
  const strategyInput: StrategyInput = {
    transcript,
    visible: transcript.calls.filter(({ facts, raw }) => !raw.cleared && !state.cuts.has(facts.ref)),
    isRemoved: (ref) => removesCall(state.cuts.get(ref)),
    patience: POLICY.stale.patience[hasCache(model, billing.cache) ? model.cache : "none"],
    options: settings.strategies,
  }
  const proposals = new Map<string, Proposal>()
  for (const reason of STRATEGY_NAMES.filter((name) => settings.strategies[name].enabled)) {
    for (const candidate of STRATEGIES[reason].find(strategyInput)) {
      const proposal = { ...candidate, reason }
      if (!proposals.has(refOf(proposal)) && !veto(proposal)) proposals.set(refOf(proposal), proposal)
    }
  }
  return [...proposals.values()].sort((a, b) => a.step.position - b.step.position)
}

const settingsHashes = new WeakMap<Settings, number>()

function hashOf(settings: Settings): number {
  const hash = settingsHashes.get(settings) ?? fingerprint(JSON.stringify(settings))
  settingsHashes.set(settings, hash)
  return hash
}
