// Writes a tidied result: its own lines, with a pointer in the place of each run that the request already shows.
// A model sees no numbers on its calls, so a pointer names a call by what it did, and lines by number or by their text.

import { oneLine } from "../common/escape.ts"
import { POLICY } from "../policy.ts"
import { valueText } from "../transcript/args.ts"
import { type Call, isFileCall, mainArgOf } from "../transcript/transcript.ts"
import { type Listing, type Span, withoutNumber } from "./lines.ts"
import { isLoop, type Repeat } from "./repeats.ts"

/** How every pointer of a session starts. */
export const pointerOpening = (tag: string): string => `[shown above (${tag}): `

/** An earlier call, as a pointer names it. */
export type Target = {
  call: Call
  /** Whether the lines are in what the call wrote, rather than in its result. */
  written: boolean
  listing?: Listing
  /** 1 for the nearest call in view that `isAlike` it, 2 for the one before that, and so on. */
  back: number
}

/** Without a target, it points into its own result. */
export type Pointer = Repeat & { target?: Target }

export const sharesFile = (a: Call, b: Call): boolean =>
  a.facts.files.some(({ id }) => b.facts.files.some((file) => file.id === id))

/** Whether two calls use one tool on the same file, or with the same command or arguments. */
export const isAlike = (a: Call, b: Call): boolean =>
  a.raw.tool === b.raw.tool && (isFileCall(a) ? sharesFile(a, b) : subjectOf(a) === subjectOf(b))

const subjectOf = (call: Call): string =>
  call.facts.kind === "shell" ? mainArgOf(call) : Object.values(call.raw.args).map(valueText).join(" ")

/** Commands tend to start alike, with a `cd` or a list of variables, and so do the lines of a log. */
const endOf = (text: string, chars: number): string => oneLine(text.length > chars ? `…${text.slice(-chars)}` : text)

function nameOf({ call, written, back }: Target, own: Call): string {
  const tool = oneLine(call.raw.tool, POLICY.tidy.subjectChars)
  const file = isFileCall(own) && sharesFile(call, own) ? "this file" : oneLine(call.facts.files[0]?.label ?? "")
  const subject = isFileCall(call)
    ? `of ${file}`
    : isAlike(call, own)
      ? "call with the same input"
      : `call \`${endOf(subjectOf(call), POLICY.tidy.subjectChars)}\``
  const name = back === 1 ? `your previous ${tool} ${subject}` : `your ${tool} ${subject} (${back} such calls back)`
  return written ? `the text of ${name}` : name
}

const rangeIn = (listing: Listing, { start, end }: Span): string =>
  `${listing.firstNumber + start - listing.start}-${listing.firstNumber + end - 1 - listing.start}`

export type Draft = { call: Call; lines: readonly string[]; listing?: Listing; tag: string }

function pointerText({ call, lines, listing }: Draft, pointer: Pointer): string {
  const { start, end, from, target } = pointer
  if (!target && isLoop(pointer)) {
    const period = start - from
    const times = (end - start) / period
    return `the last ${period === 1 ? "line" : `${period} lines`}, ${times === 1 ? "once more" : `${times} more times`}`
  }
  const own = listing ? `lines ${rangeIn(listing, pointer)}` : end - start === 1 ? "1 line" : `${end - start} lines`
  if (target?.listing) {
    const there = `lines ${rangeIn(target.listing, { start: from, end: from + end - start })}`
    return `${own}, same as ${there === own ? "in" : `${there} of`} ${nameOf(target, call)}`
  }
  const textAt = (at: number): string => (listing ? withoutNumber(lines[at] as string) : (lines[at] as string)).trim()
  const { quotedChars } = POLICY.tidy
  const first = `\`${oneLine(textAt(start), quotedChars)}\``
  const ends = end - start === 1 ? first : `${first} to \`${endOf(textAt(end - 1), quotedChars)}\``
  return `${own}, ${ends}, same as ${target ? `in ${nameOf(target, call)}` : "earlier in this output"}`
}

/** Without its own number, such a line would pass for a numbered one, or for one of the host's or our notices. */
const MISTAKABLE = /^\s*\d+[:|→\t]|^<\/content>|^\((?:End of file|Showing lines)|^\[shown above/

/** `pointers` are in order, and do not overlap. */
export function writeResult(draft: Draft, pointers: readonly Pointer[]): string {
  const { lines, listing, tag } = draft
  const { numberEvery, leastSparseLines } = POLICY.tidy
  const sparse = listing !== undefined && listing.end - listing.start >= leastSparseLines
  const written: string[] = []
  const copy = (start: number, end: number): void => {
    for (let at = start; at < end; at++) {
      const line = lines[at] as string
      // The first and last lines of each stretch keep their numbers, so that no count has to cross a pointer.
      const inner = sparse && at > Math.max(start, listing.start) && at < Math.min(end, listing.end) - 1
      const bare = inner && (listing.firstNumber + at - listing.start) % numberEvery !== 0 ? withoutNumber(line) : line
      written.push(MISTAKABLE.test(bare) ? line : bare)
    }
  }
  let next = 0
  for (const pointer of pointers) {
    copy(next, pointer.start)
    written.push(`${pointerOpening(tag)}${pointerText(draft, pointer)}]`)
    next = pointer.end
  }
  copy(next, lines.length)
  return written.join("\n")
}
