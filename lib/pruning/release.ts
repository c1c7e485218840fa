// Takes cuts back: those whose cause was undone, and those that the user or the agent in charge does not want.

import { searchFromNone } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { effectOf, removesCall } from "../strategies/table.ts"
import { callOf, newestTodo, type Step, type Transcript } from "../transcript/transcript.ts"
import { type PruneInput, whyPaused } from "./input.ts"
import { canBeReadAgain, createProtection } from "./protections.ts"
import { requestSize } from "./request.ts"
import type { Cut, Cuts, PruningState } from "./state.ts"
import { settleTidying } from "./tidying.ts"
import { pruneThreshold } from "./window.ts"

export function withoutCuts(state: PruningState, cuts: readonly Cut[]): PruningState {
  if (cuts.length === 0) return state
  const left = new Map(state.cuts)
  for (const { ref } of cuts) left.delete(ref)
  return { ...state, cuts: left, edited: true }
}

/** The cuts that apply to this request, oldest first. Others belong to messages that were compacted away. */
export function liveCuts({ transcript, state }: Pick<PruneInput, "transcript" | "state">): Cut[] {
  const live: Cut[] = []
  for (const step of state.cuts.size > 0 ? transcript.steps : []) {
    const thought = state.cuts.get(step.facts.thoughtRef)
    if (thought) live.push(thought)
    for (const call of step.calls) {
      const cut = state.cuts.get(call.facts.ref)
      if (cut) live.push(cut)
    }
  }
  return live
}

export type Release = { state: PruningState; released: Cut[]; tooLarge: Cut[] }

/** Whether a request with this state leaves the window enough room for things to be brought back. */
const hasRoom = (input: PruneInput, state: PruningState): boolean =>
  requestSize({ ...input, state }) <= POLICY.window.restoreRoom * pruneThreshold(input)

/** The state with the right results tidied, and with the originals that the user wants brought back where they fit. */
export const reviewTidying = (input: PruneInput): PruningState => settleTidying(input, (state) => hasRoom(input, state))

/** Brings back as many of `cuts` as fit the window, newest first. */
export function release(input: PruneInput, cuts: readonly Cut[]): Release {
  const keeping = (count: number): PruningState => withoutCuts(input.state, cuts.slice(count))
  const fits = (count: number): boolean => hasRoom(input, keeping(count))
  const kept = searchFromNone(cuts.length, fits)
  return { state: keeping(kept), released: cuts.slice(kept), tooLarge: cuts.slice(0, kept) }
}

/** Whether the agent in charge would not have allowed a cut. */
function isUnwanted(input: PruneInput): (cut: Cut) => boolean {
  const { transcript, settings, canCall } = input
  const protection = createProtection(input)
  return ({ ref, reason }) => {
    const call = callOf(transcript, ref)
    if (!settings.enabled || (call && protection(call, reason))) return true
    if (canCall.recall || effectOf({ reason }) === "pointer") return false
    return !call || !canBeReadAgain(call)
  }
}

/**
 * After an undo the conversation goes on with a message from the user. Where a reply follows the gap, what is missing
 * is a message that another plugin added to one request only.
 */
function wasUndone({ steps, byNumber }: Transcript, number: number): boolean {
  if (byNumber.has(number)) return false
  return steps.find((step) => step.number > number)?.message.author !== "model"
}

const knownCauses = new WeakMap<Cuts, number[]>()

/** The numbers of the messages that caused some cuts. They are far fewer than the cuts, and so quicker to check. */
function causesOf(cuts: Cuts): number[] {
  const causes = knownCauses.get(cuts) ?? [...new Set(Array.from(cuts.values(), ({ cause }) => cause))]
  knownCauses.set(cuts, causes)
  return causes
}

function afterUndo(input: PruneInput): PruningState {
  const { transcript, state } = input
  const todo = newestTodo(transcript)?.facts.ref
  if (!state.cuts.has(todo ?? "") && !causesOf(state.cuts).some((cause) => wasUndone(transcript, cause))) return state
  const undone = liveCuts(input).filter((cut) => cut.ref === todo || wasUndone(transcript, cut.cause))
  if (undone.length === 0 || !whyPaused(input)) return withoutCuts(state, undone)
  // Nothing will be cut anew, so what does not fit stays cut, now for lack of room.
  const { state: released, tooLarge } = release(input, undone)
  const cause = (transcript.steps.at(-1) as Step).number
  const cuts = new Map(released.cuts)
  for (const { by, ...cut } of tooLarge) {
    if (cut.ref === todo || !removesCall(cut)) cuts.delete(cut.ref)
    else cuts.set(cut.ref, { ...cut, reason: "window", cause })
  }
  return { ...released, cuts, edited: true }
}

/** The state without the cuts that no longer hold. `review` is whether the agent or its settings may have changed. */
export function releaseInvalidCuts(input: PruneInput, review: boolean): PruningState {
  const undone = { ...input, state: afterUndo(input) }
  return review ? release(undone, liveCuts(undone).filter(isUnwanted(undone))).state : undone.state
}
