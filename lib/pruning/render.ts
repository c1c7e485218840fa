// Turns committed cuts into edits. The result depends on the history and the cuts alone, so it repeats byte for byte.
//
// A step whose calls and thought are all cut is folded:
// 1. Neighbouring folded steps make a run, and a run gets one digest, with a line for each call.
// 2. A digest must stand in a tool result. So the run's cheapest call stays, and the digest replaces its result.
// 3. Where even that call is large, none stays, and the digest is appended to the result before the run.
// A step that is only partly cut stays, and its cut calls share one digest in the same way.

import { POLICY } from "../policy.ts"
import { outweighsMarker } from "../strategies/strategy.ts"
import { removesCall } from "../strategies/table.ts"
import { withoutLargeArgs } from "../transcript/args.ts"
import { isEmpty } from "../transcript/message.ts"
import { numberOf } from "../transcript/reference.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { type Call, hasThought, type Step } from "../transcript/transcript.ts"
import { argumentsMarker, digestOf, keptRules, noteMarker, type Wording } from "./digests/wording.ts"
import type { CallChange, CallEdit, Edits, StepChange, StepEdit } from "./edits.ts"
import type { PruneInput } from "./input.ts"
import { reminderText } from "./reminders.ts"
import { type Cuts, hasOwnLine, isReasoningVoid, isSummarised } from "./state.ts"

type EditsDraft = {
  edits: (StepEdit | undefined)[]
  wording: Wording
  digestsFollow: boolean
}

/** Whether all of a step is cut, so that it can be folded into a digest. */
function folds(step: Step, cuts: Cuts): boolean {
  return (
    step.calls.length > 0 &&
    step.age > 0 &&
    (!hasThought(step) || cuts.has(step.facts.thoughtRef)) &&
    step.calls.every((call) => removesCall(cuts.get(call.facts.ref)))
  )
}

const keepsText = (step: Step, cuts: Cuts): boolean =>
  step.facts.textTokens > POLICY.digest.remarkTokens && !isSummarised(cuts.get(step.facts.thoughtRef))

function changeOf({ edits, wording }: EditsDraft, step: Step): StepChange {
  const known = edits[step.position]
  if (typeof known === "object") return known
  const change: StepChange = { dropReasoning: wording.dropsReasoning(step), calls: [] }
  edits[step.position] = change
  return change
}

function editCall(draft: EditsDraft, call: Call, edit: CallEdit): void {
  changeOf(draft, call.step).calls[call.step.calls.indexOf(call)] = edit
}

function append(draft: EditsDraft, call: Call, text: string): void {
  const change = (changeOf(draft, call.step).calls[call.step.calls.indexOf(call)] ?? {}) as CallChange
  editCall(draft, call, { ...change, suffix: change.suffix === undefined ? text : `${change.suffix}\n\n${text}` })
}

/** Keeps one real call, whose result is the digest. The others go. */
function putDigestIn(draft: EditsDraft, keptCall: Call, calls: readonly Call[], removed?: ReadonlySet<Step>): void {
  const args = keptCall.facts.largeArgsTokens > 0 ? withoutLargeArgs(keptCall.raw.args) : undefined
  if (calls.length === 1 && !keptCall.raw.cleared && !outweighsMarker(keptCall)) {
    changeOf(draft, keptCall.step)
    return
  }
  const digest = digestOf({ calls, keptCall: args ? undefined : keptCall, removed }, draft.wording)
  for (const call of calls) if (call.step === keptCall.step) editCall(draft, call, "drop")
  editCall(draft, keptCall, {
    result: args ? `${digest}\n(this call's large arguments were pruned too)` : digest,
    args,
  })
}

/** Todo lists and reports stay exactly as they are. */
const takesMarker = ({ raw, facts }: Call): boolean =>
  raw.status === "done" && !raw.cleared && facts.kind !== "todo" && facts.kind !== "keep"

/**
 * Whether a digest that starts at `first` may be appended to this call's result. That is ruled out for a cut that was
 * made among the newest steps. What counts is the age when it was cut, or the digest would move as the session goes on.
 */
const takesDigest = ({ wording, digestsFollow }: EditsDraft, call: Call | undefined, first: Call): call is Call =>
  digestsFollow && call !== undefined && !wording.cuts.get(first.facts.ref)?.early && takesMarker(call)

/** Folds steps into one digest, and returns the call that it ended up on. */
function foldRun(draft: EditsDraft, run: readonly Step[], before: Call | undefined): Call {
  const { cuts } = draft.wording
  const calls = run.flatMap((step) => step.calls)
  // Only a step's first call can stay alone: providers tie its reasoning and signature to that one.
  const price = (step: Step): number => {
    const { facts, raw } = step.calls[0] as Call
    const reasoning = draft.wording.dropsReasoning(step) ? 0 : step.facts.reasoningTokens
    return facts.argsTokens + reasoning + (raw.status === "done" && !raw.cleared ? 0 : POLICY.digest.keptCallTokens)
  }
  const withFinding = run.find((step) => keepsText(step, cuts))
  const cheapest = withFinding ?? run.reduce((best, step) => (price(step) < price(best) ? step : best))
  const appends =
    !withFinding && price(cheapest) > POLICY.digest.keptCallTokens && takesDigest(draft, before, calls[0] as Call)
  const removed = new Set(run.filter((step) => appends || step !== cheapest))
  for (const step of removed) draft.edits[step.position] = "drop"
  if (appends) {
    append(draft, before, digestOf({ calls, removed }, draft.wording))
    return before
  }
  putDigestIn(draft, cheapest.calls[0] as Call, calls, removed)
  return cheapest.calls[0] as Call
}

/** Edits a step that stays, and returns the last call that is left of it. */
function trimStep(draft: EditsDraft, step: Step): Call | undefined {
  const { cuts } = draft.wording
  if (draft.wording.dropsReasoning(step)) changeOf(draft, step)
  let last: Call | undefined
  const cut: Call[] = []
  for (const call of step.calls) {
    const found = cuts.get(call.facts.ref)
    if (removesCall(found)) {
      cut.push(call)
      continue
    }
    last = call
    if (found)
      editCall(draft, call, { args: withoutLargeArgs(call.raw.args), suffix: argumentsMarker(call, draft.wording) })
  }
  const [first] = cut
  if (first && first !== step.calls[0] && first.facts.largeArgsTokens > 0 && takesDigest(draft, last, first)) {
    for (const call of cut) editCall(draft, call, "drop")
    append(draft, last, digestOf({ calls: cut }, draft.wording))
  } else if (first) putDigestIn(draft, first, cut)
  const left = last ?? first
  const note = noteMarker(step, draft.wording)
  if (note && left && takesMarker(left)) append(draft, left, note)
  return left
}

export type RenderOptions = {
  callsPerDigest?: number
  /** Whether a digest may follow a result that stays. */
  digestsFollow?: boolean
}

export function render(input: PruneInput, options: RenderOptions = {}): Edits {
  const { callsPerDigest = POLICY.digest.mostLines, digestsFollow = true } = options
  const { transcript, state, canCall } = input
  const { cuts } = state
  const draft: EditsDraft = {
    edits: [],
    digestsFollow,
    wording: {
      tag: transcript.tag,
      cuts,
      recall: canCall.recall ? nameInForce("recall", input.otherTools) : undefined,
      attachedRules: keptRules(transcript, cuts),
      remarks: new Set(state.remarks),
      notes: new Set(state.notes),
      dropsReasoning: (step) =>
        step.message.reasoning !== undefined &&
        (isReasoningVoid(state, input.model, step) || cuts.get(step.facts.thoughtRef)?.alone === true),
    },
  }

  const digestStarts = new Set(state.digestStarts)
  let run: Step[] = []
  let lines = 0
  let before: Call | undefined
  const closeRun = (): void => {
    if (run.length > 0) before = foldRun(draft, run, lines < callsPerDigest ? before : undefined)
    // A full digest takes no more, so that none grows past the limit by following another.
    if (lines >= callsPerDigest) before = undefined
    run = []
    lines = 0
  }
  for (const step of transcript.steps) {
    if (isEmpty(step.message)) continue
    if (digestStarts.has(step.number)) {
      closeRun()
      before = undefined
    }
    const folded = folds(step, cuts)
    if (!folded || keepsText(step, cuts) || lines >= callsPerDigest) closeRun()
    if (!folded) before = trimStep(draft, step)
    else {
      run.push(step)
      if (hasOwnLine(cuts.get(step.calls[0]?.facts.ref ?? ""))) lines += step.calls.length
    }
  }
  closeRun()

  for (const reminder of canCall.compress ? state.reminders : []) {
    const call = transcript.byNumber.get(numberOf(reminder.ref))?.calls.at(-1)
    if (call && !call.raw.cleared && !cuts.has(call.facts.ref)) append(draft, call, reminderText(input, reminder))
  }
  return draft.edits
}
