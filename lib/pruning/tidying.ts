// Decides which results are tidied.
// A result keeps the form in which it was first sent. Where the user wants its original back, that counts as an edit.

import { searchFromNone, sum } from "../common/numbers.ts"
import { removesCall } from "../strategies/table.ts"
import { canBeTidied, type Tidied, tidyResults } from "../tidy/tidy.ts"
import type { Call, Transcript } from "../transcript/transcript.ts"
import { type PruneInput, whyPaused } from "./input.ts"
import { createTidyVeto } from "./protections.ts"
import type { PruningState } from "./state.ts"

/** By the index of each call in the transcript. */
type Results = readonly (Tidied | undefined)[]

type TidyInput = Pick<PruneInput, "transcript" | "state">

/** The last results for each transcript, since one request needs them several times for the same state. */
const lastResults = new WeakMap<Transcript, Pick<PruningState, "tidying" | "cuts"> & { results: Results }>()

export function tidiedResults({ transcript, state: { tidying, cuts } }: TidyInput): Results {
  if (!tidying) return []
  const last = lastResults.get(transcript)
  if (last?.tidying === tidying && last.cuts === cuts) return last.results
  const verbatim = new Set(tidying.except)
  const results = tidyResults(transcript, ({ facts, step }) => {
    if (removesCall(cuts.get(facts.ref))) return "cut"
    return step.number < tidying.from || verbatim.has(facts.ref) ? "verbatim" : "tidy"
  })
  lastResults.set(transcript, { tidying, cuts, results })
  return results
}

export function tidiedCalls(input: TidyInput): Call[] {
  const tidied = tidiedResults(input)
  return input.transcript.calls.filter((_, index) => tidied[index])
}

/**
 * For each call, the tokens by which cutting it frees less than its stored size: what tidying has saved already, and
 * what comes back in the results that point to it and are not `going` too.
 */
export function tidyingDiscounts(input: TidyInput, going: ReadonlySet<Call | undefined>): Map<Call, number> {
  const { calls } = input.transcript
  const tidied = tidiedResults(input)
  const discounts = new Map<Call, number>()
  tidied.forEach((result, index) => {
    if (!result) return
    discounts.set(calls[index] as Call, result.saved)
    if (going.has(calls[index])) return
    for (const [source, back] of result.borrowed) {
      // The lines come back in one result, and the others then point to that one.
      const target = calls[source] as Call
      discounts.set(target, Math.max(discounts.get(target) ?? 0, (tidied[source]?.saved ?? 0) + back))
    }
  })
  return discounts
}

/** Whether no request has held this call's result yet, not even one that failed. */
const isUnsent = ({ billing }: PruneInput, { step }: Call): boolean =>
  step.age === 0 && step.message.time > (billing.pending?.newestTime ?? Number.NEGATIVE_INFINITY)

/** Tokens that tidying takes out of the results that this request is the first to send. */
export function newlyTidiedTokens(input: PruneInput): number {
  const { calls } = input.transcript
  return sum(
    tidiedResults(input).map((tidied, at) => (tidied && isUnsent(input, calls[at] as Call) ? tidied.saved : 0)),
  )
}

/** Tidying starts with the first new result that it would change, so a session without one needs no stored state. */
function started(input: PruneInput): PruningState {
  const first = input.transcript.calls.find((call) => isUnsent(input, call))
  if (!first) return input.state
  const state = { ...input.state, tidying: { from: first.step.number, except: [] } }
  const tidied = tidiedCalls({ ...input, state })
  return tidied.length > 0 && tidied.every((call) => isUnsent(input, call)) ? state : input.state
}

/** The state with tidying started, stopped or held back from single calls, as the settings and switches now ask. */
export function settleTidying(input: PruneInput, fits: (state: PruningState) => boolean): PruningState {
  const { transcript, settings } = input
  const off = !settings.tidy || !settings.enabled || input.state.off
  const paused = off || whyPaused(input) !== undefined
  const state = input.state.tidying || paused ? input.state : started(input)
  const { tidying } = state
  if (!tidying) return state

  const veto = createTidyVeto(input)
  if (!veto && !paused) return state
  const verbatim = new Set(tidying.except)
  const spared = transcript.calls.filter((call) => {
    const wanted = off || (paused && isUnsent(input, call)) || veto?.(call)
    return wanted && call.step.number >= tidying.from && !verbatim.has(call.facts.ref) && canBeTidied(call)
  })
  if (spared.length === 0) return state

  // Originals of what was already sent come back newest first, as far as the window has room.
  const tidied = new Set(tidiedCalls({ transcript, state }))
  const sent = spared.filter((call) => tidied.has(call) && !isUnsent(input, call))
  const keeping = (count: number): PruningState => {
    const kept = new Set(sent.slice(0, count))
    const added = spared.filter((call) => !kept.has(call)).map(({ facts }) => facts.ref)
    if (added.length === 0) return state
    const next = off && count === 0 ? undefined : { ...tidying, except: [...tidying.except, ...added] }
    return { ...state, tidying: next, edited: state.edited || count < sent.length }
  }
  return keeping(searchFromNone(sent.length, (count) => fits(keeping(count))))
}
