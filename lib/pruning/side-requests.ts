// The edits for requests that are not a step of the conversation, such as a side question or a request for a summary.
// They commit nothing.

import { recordUsage } from "../billing/billing.ts"
import { binarySearch, sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { CALL_FRAME_TOKENS } from "../transcript/tokens.ts"
import { commit, estimateSavings } from "./commit.ts"
import { callTokens, type Edits, editedResult, type SizeCall, stepSizes } from "./edits.ts"
import { type PruneInput, whyPaused } from "./input.ts"
import { liveCuts, releaseInvalidCuts, reviewTidying, withoutCuts } from "./release.ts"
import { type RenderOptions, render } from "./render.ts"
import { renderRequest } from "./request.ts"
import { markEditSent, withoutExcerpts } from "./state.ts"
import { windowProposals } from "./window.ts"

/** Digests that survive the host's shortening of results: short ones, each at the start of its result. */
const SHORT_DIGESTS: RenderOptions = { callsPerDigest: POLICY.digest.mostLinesInSummary, digestsFollow: false }

/** Sizes a call in a request that keeps only the first `resultChars` of each result. */
const shortened =
  (resultChars: number): SizeCall =>
  (call, edit) => {
    if (edit === "drop") return 0
    const frame = CALL_FRAME_TOKENS + call.facts.argsTokens - (edit?.args ? call.facts.largeArgsTokens : 0)
    const chars = (edit ? editedResult(call.raw.result, edit) : call.raw.result).length
    return frame + (callTokens(call, edit) - frame) * Math.min(1, resultChars / Math.max(1, chars))
  }

/** A request that continues the last one gets the same cuts, so that it is read from the cache. */
export function editsForAside(given: PruneInput): Edits {
  // While cutting is suspended, an undo brings back only as much as fits the window.
  const input = { ...given, billing: recordUsage(given.billing, given), suspended: "this request cuts nothing new" }
  const state = reviewTidying({ ...input, state: releaseInvalidCuts(input, false), suspended: given.suspended })
  return renderRequest({ ...input, state: markEditSent(input, state) }).edits
}

/** The request with which the host asks for a summary gets as much original text as fits, and digests for the rest. */
export function editsForSummary(given: PruneInput): Edits {
  const { resultChars } = given.host.compaction
  // Excerpts would push a digest's last lines past where the host cuts it short.
  const state = { ...withoutExcerpts(given.state), reminders: [], editedAt: 0, voidedAt: 0 }
  const input = { ...given, state, billing: recordUsage(given.billing, given) }
  const { transcript, model, billing } = input
  const fits = (edits: Edits): boolean =>
    billing.scale * sum(stepSizes(transcript, edits, shortened(resultChars))) <=
    POLICY.window.summaryRoom * model.usable
  // Where the window is unknown, only the history as last sent is known to fit, so nothing is brought back.
  if (model.usable === 0) return renderRequest(input).edits

  const live = liveCuts(input)
  const keeping = (count: number): Edits =>
    render({ ...input, state: withoutCuts(state, live.slice(count)) }, SHORT_DIGESTS)
  const edits = keeping(binarySearch(live.length, (count) => fits(keeping(count))))
  if (fits(edits) || (live.length === 0 && whyPaused(input))) return edits
  const asCommitted = renderRequest(input).edits
  if (fits(asCommitted)) return asCommitted

  // Even the pruned history is too large, as after a switch to a smaller model.
  const rest = windowProposals(input)
  return renderRequest({ ...input, state: commit(input, estimateSavings(input, rest), { bare: true }) }).edits
}
