// The wording of markers: a line for each cut call with its excerpts below it, under a heading that says how to get it back.

import { isPrintable, oneLine } from "../../common/escape.ts"
import { counted } from "../../common/format.ts"
import { POLICY } from "../../policy.ts"
import { CUT_KINDS, effectOf, removesCall } from "../../strategies/table.ts"
import { type Call, didChangeFiles, isFileCall, type Step, type Transcript } from "../../transcript/transcript.ts"
import { type Cut, type Cuts, isSummarised } from "../state.ts"
import { quotedLine, remarkLines } from "./excerpts.ts"
import { linesOf, quote } from "./lines.ts"
import { fileLabels, subjectOf } from "./subject.ts"
import { hidesFailure } from "./verdict.ts"

export type Wording = {
  tag: string
  cuts: Cuts
  /** What the model calls our recall tool, where it may use it. */
  recall: string | undefined
  /** The rules that were attached to a cut call, and that nothing before it shows. */
  attachedRules: ReadonlyMap<Call, string>
  /** The numbers of the steps whose remark is quoted once it is gone, and of those whose reasoning is. */
  remarks: ReadonlySet<number>
  notes: ReadonlySet<number>
  dropsReasoning: (step: Step) => boolean
}

/** How every marker of a session starts. */
export const markerOpening = (tag: string): string => `[pruned ${tag} #`

const recallHint = ({ recall }: Wording): string => (recall ? `; ${recall} by number` : "")

function outcomeOf(call: Call): string {
  const { raw, facts } = call
  if (raw.status !== "done") return raw.status === "failed" ? " failed" : " did not finish"
  if (facts.found) {
    const { files, matches, partial } = facts.found
    const entries = matches > 0 ? counted(files.length, "file") : counted(files.length, "entry", "entries")
    const found = matches > 0 ? `${counted(matches, "match", "matches")} in ${entries}` : entries
    return `: ${files.length === 0 ? "nothing found" : partial ? `at least ${found}` : found}`
  }
  if (facts.run?.ending) return ` ${facts.run.ending}`
  const exit = raw.exitCode === undefined ? "" : ` exit ${raw.exitCode}`
  if (hidesFailure(call)) return `${exit}, but its output reports a failure`
  return raw.media.length > 0 ? `${exit} (with image)` : exit
}

/** A failed call's error: all of it, or else its first line. */
function errorLines(error: string): string[] {
  const isShort = error.length <= POLICY.digest.errorChars
  return linesOf(isShort ? error : (error.trimStart().split("\n", 1)[0] ?? ""))
    .map(({ text }) => text)
    .filter((line) => line.length <= POLICY.digest.errorChars && isPrintable(line))
}

function quotedLines(call: Call, { excerpts }: Cut): string[] {
  if (call.raw.status === "failed") return errorLines(call.raw.result)
  return (excerpts?.at ?? []).flatMap((at, place) => {
    const [line, number] = [quotedLine(call, at), excerpts?.numbers?.[place]]
    return line === "" ? [] : number ? `${number}: ${line}` : line
  })
}

/** `errors` holds the errors that the digest has quoted so far, each with its call, and gains this call's. */
function entryFor(call: Call, cut: Cut, subject: string, errors: Map<string, string>): string {
  const tool = oneLine(call.raw.tool, POLICY.digest.subjectChars)
  const entry = `\n#${cut.ref} ${tool}${subject && ` ${subject}`}${outcomeOf(call)}`
  const pointer = effectOf(cut) === "pointer" ? ` (${CUT_KINDS[cut.reason].relation} #${cut.by})` : ""
  const quoted = quotedLines(call, cut).map(quote).join("")
  if (
    quoted.length > POLICY.digest.sameErrorChars &&
    (call.raw.status === "failed" || call.raw.exitCode || hidesFailure(call))
  ) {
    const first = errors.get(quoted)
    if (first) return `${entry} (same error as #${first})`
    errors.set(quoted, cut.ref)
  }
  return entry + pointer + quoted + (cut.excerpts?.more ? `\n(${cut.excerpts.more} more)` : "")
}

const refRangeOf = (calls: readonly Call[]): string =>
  calls.length === 1 ? `${calls[0]?.facts.ref}` : `${calls[0]?.facts.ref}-${calls.at(-1)?.facts.ref}`

/** The description of a call that has no line of its own. Neighbours with the same description share one line. */
function sharedDescription(cut: Cut | undefined): string | undefined {
  if (isSummarised(cut)) return `past work, summarised by you in the compress call #${cut?.by}`
  return cut?.merged ? "past work, outcomes not listed" : undefined
}

function sharedLine(calls: readonly Call[], description: string): string {
  // Each file is named once, as the last change left it.
  const changed = new Map<string, string>()
  for (const call of calls) {
    if (!didChangeFiles(call)) continue
    for (const label of fileLabels(call)) changed.set(label.replace(/ \((?:deleted|moved to .*)\)$/, ""), label)
  }
  return `\n#${refRangeOf(calls)} ${description}${changed.size > 0 ? `; changed ${[...changed.values()].join(", ")}` : ""}`
}

const quoteRemark = (verb: string, text: string): string =>
  remarkLines(text)
    .map((line) => `\nyou ${verb}: ${line}`)
    .join("")

/** The first copy of each rule stays: in its result while that does, and then after the digest that replaces it. */
export function keptRules({ calls }: Transcript, cuts: Cuts): Wording["attachedRules"] {
  const shown = new Set<number>()
  const kept = new Map<Call, string>()
  for (const call of calls) {
    for (const { start, end, key } of call.facts.attachedRules) {
      const isCut = removesCall(cuts.get(call.facts.ref))
      if (shown.has(key) || (call.raw.cleared && !isCut)) continue
      shown.add(key)
      const before = kept.get(call) ?? `\n\nKept from the result of #${call.facts.ref}:`
      if (isCut) kept.set(call, `${before}\n${call.raw.result.slice(start, end).trim()}`)
    }
  }
  return kept
}

export type DigestContent = {
  calls: readonly Call[]
  /** The call that stays with its arguments, so that its line need not repeat them. */
  keptCall?: Call
  /** Where whole steps are digested, those of them that go. The digest may quote their words. */
  removed?: ReadonlySet<Step>
}

function remarksOf(step: Step, isRemoved: boolean, { remarks, notes, dropsReasoning }: Wording): string {
  const { text, reasoning = "" } = step.message
  const note = notes.has(step.number) && (isRemoved || dropsReasoning(step)) ? quoteRemark("noted", reasoning) : ""
  return isRemoved && remarks.has(step.number) ? note + quoteRemark("said", text) : note
}

export function digestOf({ calls, keptCall, removed }: DigestContent, wording: Wording): string {
  const { tag, cuts } = wording
  const errors = new Map<string, string>()
  let lines = ""
  let shared: Call[] = []
  for (let at = 0; at < calls.length; at++) {
    const call = calls[at] as Call
    const cut = cuts.get(call.facts.ref) as Cut
    const description = sharedDescription(cut)
    if (description) {
      shared.push(call)
      if (sharedDescription(cuts.get(calls[at + 1]?.facts.ref ?? "")) === description) continue
      lines += sharedLine(shared, description)
      shared = []
      continue
    }
    if (removed && call === call.step.calls[0]) lines += remarksOf(call.step, removed.has(call.step), wording)
    lines += entryFor(call, cut, call === keptCall ? "(this call)" : subjectOf(call), errors)
  }
  const attachedRules =
    wording.attachedRules.size > 0 ? calls.map((call) => wording.attachedRules.get(call) ?? "").join("") : ""
  const reread = calls.some(isFileCall) ? "; read a file again before changing it" : ""
  return `${markerOpening(tag)}${refRangeOf(calls)}${recallHint(wording)}${reread}]${lines}${attachedRules}`
}

/** Follows the error of a failed call whose large arguments went. */
export function argumentsMarker({ facts }: Call, { tag, recall }: Wording): string {
  const how = recall ? `; ${recall} ${facts.ref}.args` : ""
  return `${markerOpening(tag)}${facts.ref}: the large arguments of this failed call${how}]`
}

/** Follows the results of a step that stays while the note that it wrote as reasoning is gone. Otherwise empty. */
export function noteMarker(step: Step, wording: Wording): string {
  const note = remarksOf(step, false, wording)
  return note && `${markerOpening(wording.tag)}${step.facts.thoughtRef}${recallHint(wording)}]${note}`
}
