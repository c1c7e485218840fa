// Reads the counts and references that a user types, and names references for the user in turn.

import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { subjectOf } from "../pruning/subject.ts"
import type { SessionView } from "../session/view.ts"
import { selectCalls } from "../transcript/ranges.ts"
import { parseReference } from "../transcript/reference.ts"
import { type Call, callOf, type Transcript } from "../transcript/transcript.ts"

/** Undefined where nothing was typed. */
export function countIn(typed: string, most = 1_000_000): number | undefined {
  if (typed === "") return undefined
  const count = /^#?\d+$/.test(typed) ? Number(typed.replace("#", "")) : 0
  if (count >= 1 && count <= most) return count
  throw new Refusal(`Expected a whole number from 1 to ${most}, not ${quoted(typed)}.`)
}

const itemsOf = (typed: string): string[] => typed.split(/[\s,;]+/).filter(Boolean)

export const areReferences = (typed: string): boolean =>
  itemsOf(typed).every((item) => item.split("-").every((end) => end === "" || parseReference(end)))

export type Selection = {
  calls: Call[]
  /** The references of the calls, and of the thoughts that were named as such. */
  refs: string[]
}

const isThought = (item: string): boolean => parseReference(item)?.part === "thought"

/** What references such as `12`, `12b`, `12.thought` and `12-40` name in the next request. */
export function selectionIn({ input: { transcript }, stored }: SessionView, typed: string): Selection {
  const items = itemsOf(typed)
  const { calls, unknown } = selectCalls(transcript, items.filter((item) => !isThought(item)).join())
  const refs = calls.map(({ facts }) => facts.ref)
  for (const item of items.filter(isThought)) {
    const step = transcript.byNumber.get(parseReference(item)?.number ?? 0)
    if (step) refs.push(step.facts.thoughtRef)
    else unknown.push(item)
  }
  const [missing] = unknown
  if (missing !== undefined) {
    const number = parseReference(missing)?.number ?? 0
    throw stored.byNumber.has(number)
      ? new Refusal(`#${number} is no longer in the context. /dcp show ${number} still prints it.`)
      : unknownReference(missing)
  }
  if (refs.length === 0) throw new Refusal(`${quoted(typed)} names no tool call. Messages are never cut.`)
  return { calls, refs }
}

export const unknownReference = (typed: string): Refusal =>
  new Refusal(
    `Nothing here has the reference ${quoted(typed)}. /dcp log and /dcp context list references, such as 12 or 12b.`,
  )

const LABEL_CHARS = 40

export const callLabel = (call: Call): string => oneLine(`${call.raw.tool} ${subjectOf(call)}`.trim(), LABEL_CHARS)

/** For the reference of a call or of a thought. */
export function refLabel(transcript: Transcript, ref: string): string {
  const call = callOf(transcript, ref)
  return call ? `#${ref} ${callLabel(call)}` : `#${ref}`
}
