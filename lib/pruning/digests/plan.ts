// Decides, as part of a commit, what digests will say. Rendering then only follows what is noted in the state.
//
// 1. New cuts get their excerpts, and older ones lose those that later calls have made untrue or have repeated.
// 2. All but the newest cut calls are merged: they share one line, which names only the files that they changed.
// 3. The model's remarks and notes get what is left of a tenth of the tokens that the commit removes.
// Nothing changes before the step from which the commit rewrites the request anyway.

import { sum } from "../../common/numbers.ts"
import { POLICY } from "../../policy.ts"
import { effectOf, removesCall } from "../../strategies/table.ts"
import { replacedTextOf } from "../../transcript/file-text.ts"
import { estimateTokens } from "../../transcript/tokens.ts"
import { type Call, didChangeFiles, isFileCall, mainArgOf, type Step } from "../../transcript/transcript.ts"
import type { PruneInput } from "../input.ts"
import {
  type Cut,
  type Cuts,
  type Excerpts,
  hasOwnLine,
  isReasoningVoid,
  markEditSent,
  type PruningState,
} from "../state.ts"
import { chooseExcerpts, quotedLine, remarkLines } from "./excerpts.ts"
import { linesOf } from "./lines.ts"

/** The calls that have a line of their own in a digest and are too old for one, oldest first. */
function overdueCalls({ transcript, model }: PruneInput, cuts: Cuts): { overdue: Call[]; listed: number } {
  const { most, windowTokensEach } = POLICY.digest.listedCalls
  const listed = Math.min(most, Math.ceil((model.usable || Number.POSITIVE_INFINITY) / windowTokensEach))
  return { overdue: transcript.calls.filter(({ facts }) => hasOwnLine(cuts.get(facts.ref))).slice(0, -listed), listed }
}

/**
 * The step from which a commit rewrites the request: usually `from`, its first cut. Where the cache survives up to
 * that step, old digests would never get merged. So once as many lines are overdue as may be listed, the commit
 * starts at the oldest of them instead.
 */
export function startOfRewrite(input: PruneInput, from: Step | undefined): Step | undefined {
  if (!from) return undefined
  const { overdue, listed } = overdueCalls(input, input.state.cuts)
  const oldest = overdue[0]?.step
  return oldest && overdue.length >= listed && oldest.position < from.position ? oldest : from
}

/** What happened to a file after the call that is being looked at. */
type LaterChanges = { changed: boolean; replaced: boolean; outdated: Set<string> }

/** An outline without the lines that are gone or are quoted later on, and without numbers that may have shifted. */
function withoutOutdatedLines(call: Call, { at, numbers, more }: Excerpts, later: LaterChanges): Excerpts | undefined {
  const keeps = at.map((offset) => !later.replaced && !later.outdated.has(quotedLine(call, offset)))
  if (!keeps.includes(true)) return undefined
  const kept = (values: number[]): number[] => values.filter((_, place) => keeps[place])
  return { at: kept(at), ...(numbers && !later.changed && { numbers: kept(numbers) }), ...(more && { more }) }
}

function noteChange(call: Call, place: number, later: LaterChanges): void {
  later.changed = true
  later.replaced ||= call.facts.kind === "write" || call.facts.fileRemovals?.[place] === "deleted"
  const written = mainArgOf(call)
  if (call.facts.isPatch) {
    for (const { text } of linesOf(written)) if (text[0] === "-") later.outdated.add(text.slice(1))
  } else {
    for (const { text } of linesOf(replacedTextOf(call))) if (!written.includes(text)) later.outdated.add(text)
  }
}

/** Gives the new cuts among `calls` their excerpts, and revises those of the others. */
function updateExcerpts(calls: readonly Call[], cuts: Map<string, Cut>, isNew: (cut: Cut) => boolean): void {
  const laterByFile = new Map<string | undefined, LaterChanges>()
  const laterChangesTo = (id: string | undefined): LaterChanges => {
    const later = laterByFile.get(id) ?? { changed: false, replaced: false, outdated: new Set<string>() }
    laterByFile.set(id, later)
    return later
  }
  for (const call of calls.toReversed()) {
    const { ref, files } = call.facts
    const cut = cuts.get(ref)
    // A call that is shown elsewhere, or that the model itself let go, needs no excerpts.
    if (cut && !cut.merged && effectOf(cut) === "digest") {
      let excerpts = isNew(cut) ? chooseExcerpts(call) : cut.excerpts
      if (excerpts && isFileCall(call) && files.length === 1) {
        const later = laterChangesTo(files[0]?.id)
        excerpts = withoutOutdatedLines(call, excerpts, later)
        for (const at of excerpts?.at ?? []) later.outdated.add(quotedLine(call, at))
      }
      if (excerpts !== cut.excerpts) cuts.set(ref, { ...cut, excerpts })
    }
    if (cut?.merged || !didChangeFiles(call)) continue
    for (const [place, { id }] of files.entries()) noteChange(call, place, laterChangesTo(id))
  }
}

/** The tokens of a quoted line's number or label, and of its line break. */
const LABEL_TOKENS = 4

const quotedTokens = (lines: readonly string[]): number => sum(lines.map((line) => estimateTokens(line) + LABEL_TOKENS))

/** The steps whose remarks, and those whose notes, this commit removes and can afford to quote. The newest go first. */
function chooseRemarks(input: PruneInput, state: PruningState, start: number): Pick<PruningState, "remarks" | "notes"> {
  const { transcript, model } = input
  const { share } = POLICY.excerpts
  const newCut = (ref: string): Cut | undefined => {
    const cut = state.cuts.get(ref)
    return cut?.commit === state.commits && removesCall(cut) ? cut : undefined
  }
  let budget = 0
  for (const call of transcript.calls) {
    const cut = newCut(call.facts.ref)
    if (!cut || cut.merged) continue
    const quoted = quotedTokens((cut.excerpts?.at ?? []).map((at) => quotedLine(call, at)))
    budget += Math.max(0, share * call.facts.tokens - quoted)
  }
  const affords = (text: string): boolean => {
    const tokens = quotedTokens(remarkLines(text))
    if (tokens === 0 || tokens > budget) return false
    budget -= tokens
    return true
  }

  const sent = markEditSent(input, state)
  const [remarks, notes] = [new Set(state.remarks), new Set(state.notes)]
  for (const step of transcript.replies.toReversed()) {
    if (step.position < start) break
    const { calls, number, message } = step
    const own = calls.map(({ facts }) => state.cuts.get(facts.ref))
    if (own.every((cut) => removesCall(cut) && !hasOwnLine(cut))) {
      remarks.delete(number)
      notes.delete(number)
      continue
    }
    const goes = own.every(removesCall) && calls.some(({ facts }) => newCut(facts.ref))
    const isVoided = isReasoningVoid(sent, model, step) && !isReasoningVoid(input.state, model, step)
    if (model.reasoning === "bound" && (goes || isVoided) && !notes.has(number) && affords(message.reasoning ?? "")) {
      notes.add(number)
    }
    if (goes && affords(message.text)) remarks.add(number)
  }
  return { remarks: [...remarks], notes: [...notes] }
}

/** `state` is the input's state with the commit's cuts added. `from` is the first step that the commit may change. */
export function planDigests(
  input: PruneInput,
  state: PruningState,
  { from, withExcerpts }: { from: Step | undefined; withExcerpts: boolean },
): PruningState {
  const start = from?.position ?? 0
  const mayChange = ({ step }: Call): boolean => step.position >= start
  const cuts = new Map(state.cuts)
  for (const { facts } of overdueCalls(input, cuts).overdue.filter(mayChange)) {
    const { excerpts: _, ...cut } = cuts.get(facts.ref) as Cut
    cuts.set(facts.ref, { ...cut, merged: true })
  }
  if (!withExcerpts) return { ...state, cuts }
  updateExcerpts(input.transcript.calls.filter(mayChange), cuts, (cut) => cut.commit === state.commits)
  return { ...state, cuts, ...chooseRemarks(input, { ...state, cuts }, start) }
}
