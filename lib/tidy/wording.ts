// Writes a tidied result: its own lines, with a pointer in the place of each run that the request already shows.
// A model sees no numbers on its calls, so a pointer names a call by what it did, and lines by number or by the lines
// around them. It never quotes a part of a word, since a plugin that masks secrets would not recognise a part of one.

import { oneLine } from "../common/escape.ts"
import { POLICY } from "../policy.ts"
import { valueText } from "../transcript/args.ts"
import { withoutLineNumber } from "../transcript/file-text.ts"
import { type Call, isFileCall, mainArgOf, sharesFile } from "../transcript/transcript.ts"
import type { LineRange, Listing } from "./lines.ts"
import { isLoop, type Repeat } from "./repeats.ts"

/** How every pointer of a session starts. */
export const pointerOpening = (tag: string): string => `[shown above (${tag}): `

/** An earlier call, as a pointer names it. */
export type PointerTarget = {
  call: Call
  /** Whether the lines are in what the call wrote, rather than in its result. */
  written: boolean
  listing?: Listing
  /** 1 for the nearest call in view that has the same name, 2 for the one before that, and so on. */
  back: number
}

/** Without a target, it points into its own result. */
export type Pointer = Repeat & { target?: PointerTarget }

/** Whether two calls use one tool on the same file, or with the same command or arguments. */
export const isAlike = (a: Call, b: Call): boolean =>
  a.raw.tool === b.raw.tool && (isFileCall(a) ? sharesFile(a, b) : inputOf(a) === inputOf(b))

const inputOf = (call: Call): string =>
  call.facts.kind === "shell" ? mainArgOf(call) : Object.values(call.raw.args).map(valueText).join(" ")

/** The whole words with which the first line of a text opens, up to `chars` characters. */
function openingOf(text: string, chars: number): string {
  const [line = ""] = text.slice(0, chars + 1).split("\n", 1)
  const words = line.length > chars ? line.replace(/\S*$/, "") : line
  return oneLine(words) + (words.length < text.length ? "…" : "")
}

/** Commands tend to start alike, with a `cd` or a list of variables, so a long one is known by the last of its list. */
function shortSubjectOf(call: Call): string {
  const subject = inputOf(call).trim()
  if (call.facts.kind !== "shell") return openingOf(subject, POLICY.digest.subjectChars)
  const { subjectChars } = POLICY.tidy
  const listed = subject.length > subjectChars ? (subject.split("\n", 1)[0] as string).split(/ && |; /) : []
  return listed.length > 1 ? `… ${openingOf(listed.at(-1) as string, subjectChars)}` : openingOf(subject, subjectChars)
}

/** What a pointer in the result of `own` calls an earlier call. */
export function nameOfCall(call: Call, own: Call): string {
  const tool = oneLine(call.raw.tool, POLICY.tidy.subjectChars)
  if (!isFileCall(call))
    return `${tool} call ${isAlike(call, own) ? "with the same input" : `\`${shortSubjectOf(call)}\``}`
  return `${tool} of ${isFileCall(own) && sharesFile(call, own) ? "this file" : oneLine(call.facts.files[0]?.label ?? "")}`
}

function nameOf({ call, written, back }: PointerTarget, own: Call): string {
  const name =
    back === 1 ? `your previous ${nameOfCall(call, own)}` : `your ${nameOfCall(call, own)} (${back} such calls back)`
  return written ? `the text of ${name}` : name
}

const rangeIn = (listing: Listing, { start, end }: LineRange): string =>
  `${listing.firstNumber + start - listing.start}-${listing.firstNumber + end - 1 - listing.start}`

/** A result after cleaning, before any pointer is put into it. */
type ResultLines = { call: Call; lines: readonly string[]; listing?: Listing; tag: string }

const isShort = (line = ""): boolean => line.length <= POLICY.excerpts.lineChars

/**
 * The lines that a pointer replaces. Where no numbers tell where a run is, its first and last lines stay to tell it.
 */
function replacedBy({ lines }: ResultLines, pointer: Pointer): LineRange {
  const { start, end, target } = pointer
  if (target ? target.listing : isLoop(pointer)) return pointer
  return { start: isShort(lines[start]) ? start + 1 : start, end: isShort(lines[end - 1]) ? end - 1 : end }
}

function pointerText({ call, lines, listing }: ResultLines, pointer: Pointer, { start, end }: LineRange): string {
  const { from, target } = pointer
  if (!target && isLoop(pointer)) {
    const period = start - from
    const times = (end - start) / period
    return `the last ${period === 1 ? "line" : `${period} lines`}, ${times === 1 ? "once more" : `${times} more times`}`
  }
  const own = listing
    ? `lines ${rangeIn(listing, { start, end })}`
    : end - start === 1
      ? "1 line"
      : `${end - start} lines`
  if (target?.listing) {
    const there = `lines ${rangeIn(target.listing, { start: from, end: from + end - start })}`
    return `${own}, same as ${there === own ? "in" : `${there} of`} ${nameOf(target, call)}`
  }
  const opening = start > pointer.start ? "" : ` from \`${openingOf(lines[start] as string, POLICY.tidy.quotedChars)}\``
  return `${own}${opening}, same as at this place ${target ? `in ${nameOf(target, call)}` : "earlier in this output"}`
}

/** Without its own number, such a line would pass for a numbered one, or for one of the host's or our notices. */
const MISTAKABLE = /^\s*\d+[:|→\t]|^<\/content>|^\((?:End of file|Showing lines)|^\[shown above/

/** `pointers` are in order, and do not overlap. */
export function writeResult(cleaned: ResultLines, pointers: readonly Pointer[]): string {
  const { lines, listing, tag } = cleaned
  const { numberEvery, leastSparseLines } = POLICY.tidy
  const sparse = listing !== undefined && listing.end - listing.start >= leastSparseLines
  const written: string[] = []
  const copy = (start: number, end: number): void => {
    for (let at = start; at < end; at++) {
      const line = lines[at] as string
      // The first and last lines of each stretch keep their numbers, so that no count has to cross a pointer.
      const inner = sparse && at > Math.max(start, listing.start) && at < Math.min(end, listing.end) - 1
      const bare =
        inner && (listing.firstNumber + at - listing.start) % numberEvery !== 0 ? withoutLineNumber(line) : line
      written.push(MISTAKABLE.test(bare) ? line : bare)
    }
  }
  let next = 0
  for (const pointer of pointers) {
    const replaced = replacedBy(cleaned, pointer)
    if (replaced.start >= replaced.end) continue
    copy(next, replaced.start)
    written.push(`${pointerOpening(tag)}${pointerText(cleaned, pointer, replaced)}]`)
    next = replaced.end
  }
  copy(next, lines.length)
  return written.join("\n")
}
