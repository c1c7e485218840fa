// One request from start to end, as a pure function. Live requests, reports and the forecast all go through it.

import { isDeepStrictEqual } from "node:util"
import { recordRequest, recordUsage } from "../billing/billing.ts"
import { countCuts } from "../billing/ledger.ts"
import { fingerprint } from "../common/fingerprint.ts"
import { sum } from "../common/numbers.ts"
import type { Settings } from "../config/schema.ts"
import { refOf } from "../strategies/strategy.ts"
import { commit, estimateSavings, type SizedProposal, tokensOf } from "./commit.ts"
import type { PruneInput, SessionRecords } from "./input.ts"
import { propose } from "./propose.ts"
import { createVeto } from "./protections.ts"
import { releaseInvalidCuts, reviewTidying } from "./release.ts"
import { dueReminder } from "./reminders.ts"
import { type RenderedRequest, renderRequest } from "./request.ts"
import { type Decision, schedule } from "./schedule.ts"
import { markEditSent, type PruningState } from "./state.ts"
import { newlyTidiedTokens } from "./tidying.ts"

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

  // 3. Tidy the new results. Every rendering from here on holds them as tidied, so every size does too.
  input.state = reviewTidying(input)
  let rewrites = input.state.edited
  let state = markEditSent(input, input.state)
  const uncommitted = renderRequest({ ...input, state })

  // 4. Strategies propose, and protections veto.
  const veto = createVeto(input)
  let waiting = estimateSavings(input, propose(input, veto))

  // 5. The schedule commits a batch, or waits.
  let decision = schedule(input, waiting, uncommitted)
  let request = uncommitted

  // 6. Render the commit. It stands only if the request does get smaller.
  if (decision.take.length > 0) {
    const { state: committed, request: smaller } = renderEdit(
      input,
      commit(input, decision.take, decision),
      uncommitted,
    )
    if (smaller.tokens < uncommitted.tokens) {
      waiting = waiting.filter((left) => committed.cuts.get(refOf(left)) === state.cuts.get(refOf(left)))
      ;[state, request, rewrites] = [committed, smaller, true]
    } else decision = { ...decision, take: [], why: "their markers would be no smaller than they are" }
  }

  // 7. Remind the model to compress, if the context stays too large even once all that waits is cut.
  const reminder = dueReminder({ ...input, state }, request.tokens - tokensOf(waiting))
  if (reminder) {
    state = { ...state, reminders: [...state.reminders, reminder] }
    request = renderRequest({ ...input, state })
  }

  // 8. Note what is sent, to be compared with the provider's bill next time.
  const tidied = input.billing.ledger.tidied + newlyTidiedTokens({ ...input, state })
  const ledger = { ...countCuts(input.billing.ledger, given.state.cuts, state.cuts), tidied }
  const unchanged = rewrites && !input.state.edited ? sharedTokens(uncommitted, request) : 0
  const sending = { sent: request.tokens, rewrites, unchanged }
  const billing = { ...recordRequest(input.billing, input, sending), ledger, settings: settingsHash }
  return { state, billing, request, uncommitted, decision, waiting }
}

/**
 * Renders a change of the cuts. On a model that binds its reasoning, the change voids all reasoning from the first step
 * that differs on. Dropping that can move a digest and so change an earlier step, hence the loop.
 */
function renderEdit(
  input: PruneInput,
  edited: PruningState,
  before: RenderedRequest,
): { state: PruningState; request: RenderedRequest } {
  const { steps } = input.transcript
  let from = input.model.reasoning === "bound" && !input.state.edited ? steps.length : 0
  for (;;) {
    const state = markEditSent(input, edited, from)
    const request = renderRequest({ ...input, state })
    const differs = steps.slice(0, from).findIndex((_, at) => !isDeepStrictEqual(before.edits[at], request.edits[at]))
    if (differs < 0) return { state, request }
    from = differs
  }
}

/** The tokens with which two renderings of a history start alike. */
function sharedTokens({ stepTokens }: RenderedRequest, other: RenderedRequest): number {
  const differs = stepTokens.findIndex((tokens, at) => tokens !== other.stepTokens[at])
  return sum(stepTokens.slice(0, differs))
}

const settingsHashes = new WeakMap<Settings, number>()

function hashOf(settings: Settings): number {
  const hash = settingsHashes.get(settings) ?? fingerprint(JSON.stringify(settings))
  settingsHashes.set(settings, hash)
  return hash
}
