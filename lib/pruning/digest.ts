// The wording of markers: one line for each cut call, under a heading that says how to get it back.

import { oneLine } from "../common/escape.ts"
import { POLICY } from "../policy.ts"
import { CUT_KINDS, effectOf } from "../strategies/table.ts"
import { valueText } from "../transcript/args.ts"
import { type Call, changesFiles, isFileCall, mainArgOf, type Step } from "../transcript/transcript.ts"
import { quoteHints, quoteRemark } from "./excerpts.ts"
import { type Cut, type Cuts, isSummarised } from "./state.ts"

export type Wording = { tag: string; cuts: Cuts; canRecall: boolean }

/** How every marker of a session starts. */
export const markerOpening = (tag: string): string => `[pruned ${tag} #`

/** Some set-ups start every command with the same long list of variables. */
const PREAMBLE = /^(?:export )?(?:\w+=[^\s;]*;? +){4,}/

function commandOf(call: Call): string {
  const command = mainArgOf(call)
  return oneLine(
    command.length > POLICY.digest.commandChars ? command.replace(PREAMBLE, "… ") : command,
    POLICY.digest.commandChars,
  )
}

/** What a call was aimed at: its files, its command or its other arguments. */
export function subjectOf(call: Call): string {
  const { raw, facts } = call
  if (facts.kind === "todo") return ""
  if (facts.kind === "shell") return `\`${commandOf(call)}\``
  if (!isFileCall(call)) return oneLine(Object.values(raw.args).map(valueText).join(" "), POLICY.digest.subjectChars)
  const { from = 1, to = Number.POSITIVE_INFINITY } = facts.lines ?? {}
  const range = from === 1 && !Number.isFinite(to) ? "" : `:${from}-${Number.isFinite(to) ? to : "end"}`
  return oneLine(facts.files.map((file) => file.label).join(", ")) + range
}

function outcomeOf({ raw }: Call, cut: Cut): string {
  const exit = raw.exitCode === undefined ? "" : ` exit ${raw.exitCode}`
  if (raw.status === "failed") return ` failed: ${oneLine(raw.result, POLICY.digest.errorChars)}`
  if (effectOf(cut) === "pointer") return `${exit} (${CUT_KINDS[cut.reason].relation} #${cut.by})`
  return raw.media.length > 0 ? `${exit} (with image)` : exit
}

function lineFor(call: Call, cut: Cut, subject: string): string {
  const hints = cut.hints ? ` → ${quoteHints(call, cut.hints)}` : ""
  return `\n#${cut.ref} ${oneLine(call.raw.tool, POLICY.digest.subjectChars)}${subject && ` ${subject}`}${outcomeOf(call, cut)}${hints}`
}

const spanOf = (calls: readonly Call[]): string =>
  calls.length === 1 ? `${calls[0]?.facts.ref}` : `${calls[0]?.facts.ref}-${calls.at(-1)?.facts.ref}`

function summarisedLine(calls: readonly Call[], by: string | undefined): string {
  const changes = calls.filter((call) => changesFiles(call) && call.raw.status === "done")
  const changed = [...new Set(changes.flatMap((call) => call.facts.files.map((file) => file.label)))]
  const files = changed.length > 0 ? `; changed ${oneLine(changed.join(", "))}` : ""
  return `\n#${spanOf(calls)} past work, summarised by you in the compress call #${by}${files}`
}

export type Digested = {
  calls: readonly Call[]
  /** The call that stays with its arguments, so that its line need not repeat them. */
  keptCall?: Call
  /** Steps that go whole, whose remarks the digest may quote. */
  removed?: ReadonlySet<Step>
}

export function digestOf({ calls, keptCall, removed }: Digested, { tag, cuts, canRecall }: Wording): string {
  let lines = ""
  let summarised: Call[] = []
  for (let at = 0; at < calls.length; at++) {
    const call = calls[at] as Call
    const cut = cuts.get(call.facts.ref) as Cut
    if (isSummarised(cut)) {
      summarised.push(call)
      const next = cuts.get(calls[at + 1]?.facts.ref ?? "")
      if (isSummarised(next) && next?.by === cut.by) continue
      lines += summarisedLine(summarised, cut.by)
      summarised = []
      continue
    }
    const remark = call === call.step.calls[0] && removed?.has(call.step) && cuts.get(call.step.facts.thoughtRef)?.hints
    if (remark) lines += `\nyou said: ${quoteRemark(call.step, remark)}`
    lines += lineFor(call, cut, call === keptCall ? "(this call)" : subjectOf(call))
  }
  const how = canRecall ? "; recall by number" : ""
  const reread = calls.some(isFileCall) ? "; read a file again before changing it" : ""
  return `${markerOpening(tag)}${spanOf(calls)}${how}${reread}]${lines}`
}

/** Follows the error of a failed call whose large arguments went. */
export function argumentsMarker({ facts }: Call, { tag, canRecall }: Wording): string {
  const how = canRecall ? `; recall ${facts.ref}.args` : ""
  return `${markerOpening(tag)}${facts.ref}: the large arguments of this failed call${how}]`
}
