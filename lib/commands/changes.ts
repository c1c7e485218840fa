// What the commands that change a session's cuts have in common.

import { Refusal } from "../common/errors.ts"
import { counted, formatTokens, sentence } from "../common/format.ts"
import { commit, estimateSavings } from "../pruning/commit.ts"
import { type PruneInput, whyPaused } from "../pruning/input.ts"
import { release, reviewTidying } from "../pruning/release.ts"
import { requestSize } from "../pruning/request.ts"
import type { Cut, PruningState } from "../pruning/state.ts"
import { tidiedCalls } from "../pruning/tidying.ts"
import type { SessionView } from "../session/view.ts"
import type { Proposal } from "../strategies/table.ts"
import { numberOf, thoughtRef } from "../transcript/reference.ts"
import type { Command, Invocation } from "./command.ts"
import { LEFT_ALONE } from "./sub-agents.ts"

/** Runs a command on a session that is pruned, which a sub-agent's is only on request. */
export const onPruned =
  (run: (view: SessionView, invocation: Invocation) => Awaited<ReturnType<Command["run"]>>): Command["run"] =>
  (invocation) =>
    invocation.engine.withView(invocation.sessionID, (view) => (view.leftAlone ? LEFT_ALONE : run(view, invocation)))

export function refuseIfPaused(input: PruneInput): void {
  const paused = whyPaused(input, "requested")
  if (paused) throw new Refusal(`Nothing new can be cut. ${sentence(paused)}`)
}

function described(refs: readonly string[]): string {
  const thoughts = refs.filter((ref) => ref === thoughtRef(numberOf(ref))).length
  return thoughts < refs.length
    ? counted(refs.length - thoughts, "call")
    : `the reasoning of ${counted(thoughts, "step")}`
}

const resized = (before: number, after: number): string =>
  `The context goes from ${formatTokens(before)} to ${formatTokens(after)} tokens.`

/** Commits the proposals, and says what that did. Undefined, with nothing changed, where it would free nothing. */
export function cutNow(view: SessionView, input: PruneInput, proposals: readonly Proposal[]): string | undefined {
  const state = commit(input, estimateSavings(input, proposals))
  const [before, after] = [requestSize(input), requestSize({ ...input, state })]
  if (after >= before) return undefined
  view.change(state)
  return `Cut ${counted(proposals.filter(({ call }) => call).length, "call")}. ${resized(before, after)}`
}

/** Brings back as many of `cuts` as fit, stores what `then` makes of the state, and says what that did. */
export function bringBack(
  view: SessionView,
  cuts: readonly Cut[],
  then: (state: PruningState, released: string[]) => PruningState,
): string[] {
  const { input } = view
  const { state, released, tooLarge } = release(input, cuts)
  const [back, left] = [released.map(({ ref }) => ref), tooLarge.map(({ ref }) => ref)]
  const next = reviewTidying({ ...input, state: then(state, back) })
  view.change(next)
  const stillTidied = new Set(tidiedCalls({ ...input, state: next }))
  const originals = tidiedCalls(input).filter((call) => !stillTidied.has(call)).length
  const lines: string[] = []
  const brought = [
    back.length > 0 && described(back),
    originals > 0 && `the original text of ${counted(originals, "result")}`,
  ].filter(Boolean)
  if (brought.length > 0) {
    lines.push(
      `Brought back ${brought.join(" and ")}. ${resized(requestSize(input), requestSize({ ...input, state: next }))}`,
    )
  }
  if (left.length > 0) {
    lines.push(`Still cut, since the window has no room: ${described(left)}. /dcp show <ref> prints any cut.`)
  }
  return lines
}
