// Tidies the results of a request. Each depends only on itself and on what is in view before it, so a request that
// extends the last one repeats it byte for byte, and the text of a pointer comes back when its target is cut.
//
// 1. Once for each call: hash its lines, and find the runs that it shares with the calls shortly before it.
// 2. Whenever what is in view before it changes: choose among those runs, largest first, where the earlier call sends
//    the lines itself. So a pointer never leads to another pointer.
// 3. Whenever that choice changes: write the text.

import { sum } from "../common/numbers.ts"
import { setNewest } from "../common/recent.ts"
import { POLICY } from "../policy.ts"
import type { CallFacts } from "../transcript/facts.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import { type Call, changesFiles, mainArgOf, type Transcript } from "../transcript/transcript.ts"
import { cleanLines, textKindOf } from "./clean.ts"
import { findListing, type HashedLines, hashLines, type Listing, type Span, tokensIn, withoutNumber } from "./lines.ts"
import { createRepeatFinder, findOwnRepeats, isTelling, type Repeat, spansWhere } from "./repeats.ts"
import { isAlike, nameOfCall, type Pointer, sharesFile, writeResult } from "./wording.ts"

/** How a call is sent. One that is sent `verbatim` can still be pointed to. */
export type Treatment = "tidy" | "verbatim" | "cut"

export type Tidied = {
  text: string
  /** Estimated tokens by which it is smaller than the result. */
  saved: number
  /** By the index of each earlier call that it points to, the tokens that come back if that call is cut. */
  borrowed: ReadonlyMap<number, number>
}

/** A run that a result shares with the call at index `source`: with its result, or with the text that it wrote. */
type Match = Repeat & { source: number; written: boolean }

/** A call's texts as hashes: its result, with the part of it that lists a file, and what it wrote. */
type Hashed = { result: HashedLines; listing?: Listing; written?: HashedLines }

/** What is remembered of a call between requests. Only `outcome` holds text. */
type Entry = {
  facts: CallFacts
  /** Let go once the call is out of reach, unless it is tidied itself. */
  hashed?: Hashed
  /** Largest first. */
  matches: Match[]
  treatment?: Treatment
  /** `hidden` marks the lines that pointers stand for, and `key` tells whether the text would be written alike. */
  outcome?: { key: string; hidden: Uint8Array; tidied?: Tidied }
}

/** Reports, instructions, errors and what was recalled on purpose are sent as they are. */
export const canBeTidied = ({ raw, facts, step }: Call): boolean =>
  raw.status === "done" &&
  !facts.lasting &&
  !facts.files.some(({ role }) => role === "instructions") &&
  step.message.author === "model" &&
  !["keep", "summary", "recall"].includes(facts.kind)

const leastTokensOf = (call: Call): number => POLICY.tidy.leastTokens[call.facts.kind === "read" ? "read" : "output"]

/** The lines that a call put into a file. A patch marks them, and the unchanged ones around them, in its first column. */
function writtenLines(call: Call): (string | undefined)[] {
  const lines = mainArgOf(call).split("\n")
  if (!lines[0]?.startsWith("*** Begin Patch")) return lines
  return lines.map((line) => (/^[+ ]/.test(line) ? line.slice(1) : undefined))
}

function hashedOf(call: Call, entry: Entry): Hashed {
  if (entry.hashed) return entry.hashed
  const { raw, facts } = call
  const lines = raw.status === "done" && !raw.cleared ? cleanLines(call) : []
  const listing = facts.kind === "read" ? findListing(lines) : undefined
  const fileLine = (line: string, at: number): string | undefined =>
    listing && at >= listing.start && at < listing.end ? withoutNumber(line) : undefined
  const written = changesFiles(call) && raw.status === "done" ? hashLines(writtenLines(call)) : undefined
  entry.hashed = { result: hashLines(listing ? lines.map(fileLine) : lines), listing, written }
  return entry.hashed
}

/** The indexes of the calls shortly before the one at `index`, nearest first. Cuts have no bearing on them. */
function recentCalls(calls: readonly Call[], index: number): number[] {
  const recent: number[] = []
  let tokens = 0
  for (let at = index - 1; at >= 0 && recent.length < POLICY.tidy.reach.calls; at--) {
    recent.push(at)
    tokens += (calls[at] as Call).facts.tokens
    if (tokens > POLICY.tidy.reach.tokens) break
  }
  return recent
}

function asksForSame(earlier: Call, call: Call): boolean {
  if (!sharesFile(earlier, call)) return isAlike(earlier, call)
  const [a, b] = [earlier.facts.lines, call.facts.lines]
  return !a || !b || (a.from <= b.to && b.from <= a.to)
}

/**
 * Whether the model needs the text itself: it asks for what a pointer may just have stood for, though it has changed
 * nothing since, or it looks at a file that it has just failed to edit.
 */
function wantsWholeText(call: Call, recent: readonly number[], calls: readonly Call[], entries: Entry[]): boolean {
  for (const at of recent) {
    const earlier = calls[at] as Call
    if (earlier.step === call.step) continue
    if (changesFiles(earlier)) {
      if (sharesFile(earlier, call)) return earlier.raw.status === "failed"
      if (call.facts.files.length === 0) return false
    } else if (asksForSame(earlier, call)) return (entries[at] as Entry).matches.length > 0
  }
  return false
}

const isSmallEdit = ({ facts }: Call, read: Call): boolean =>
  facts.kind === "edit" && facts.argsTokens < read.facts.resultTokens / 2

function createEntry(calls: readonly Call[], entries: Entry[]): Entry {
  const call = calls[entries.length] as Call
  const { facts } = call
  const entry: Entry = { facts, matches: [] }
  const { result } = hashedOf(call, entry)
  if (!canBeTidied(call) || tokensIn(result, 0, result.hashes.length) < leastTokensOf(call)) return entry
  const recent = recentCalls(calls, entries.length)
  if (wantsWholeText(call, recent, calls, entries)) return entry
  const findRepeats = createRepeatFinder(result, leastTokensOf(call))
  for (const source of recent) {
    // A model that is to edit a file should not have to piece it together from other files.
    if (facts.files.length > 0 && facts.kind !== "list" && !sharesFile(call, calls[source] as Call)) continue
    // Nor from its small edits: what they changed is what it reads the file again to see.
    if (facts.kind === "read" && isSmallEdit(calls[source] as Call, call)) continue
    const earlier = hashedOf(calls[source] as Call, entries[source] as Entry)
    for (const text of earlier.written ? [earlier.written, earlier.result] : [earlier.result]) {
      for (const repeat of findRepeats(text))
        entry.matches.push({ ...repeat, source, written: text !== earlier.result })
    }
  }
  entry.matches.sort((a, b) => tokensIn(result, b.start, b.end) - tokensIn(result, a.start, a.end))
  return entry
}

const byStart = (a: Span, b: Span): number => a.start - b.start

/** A run begins and ends on lines that tell where it is. In a file, the lines around a change stay, to edit from. */
function narrowed({ result, listing }: Hashed, span: Span): Span {
  let { start, end } = span
  if (listing && start > listing.start) start += POLICY.tidy.contextLines
  if (listing && end < listing.end) end -= POLICY.tidy.contextLines
  // The first line of a listing can share its line with the host's opening tag.
  if (start === listing?.start) start++
  while (start < end && !isTelling(result, start)) start++
  while (start < end && !isTelling(result, end - 1)) end--
  return { start, end: Math.max(start, end) }
}

/** The matches that become pointers, in order. Their lines are marked in `hidden`. */
function chooseMatches(call: Call, entry: Entry, entries: readonly Entry[], hidden: Uint8Array): Match[] {
  const hashed = hashedOf(call, entry)
  const chosen: Match[] = []
  for (const match of entry.matches) {
    const source = entries[match.source] as Entry
    if (source.treatment === "cut") continue
    const hiddenThere = match.written ? undefined : source.outcome?.hidden
    const shift = match.from - match.start
    for (const span of spansWhere(match, (at) => !hidden[at] && !hiddenThere?.[at + shift])) {
      const { start, end } = narrowed(hashed, span)
      if (end === start || tokensIn(hashed.result, start, end) < leastTokensOf(call)) continue
      chosen.push({ ...match, start, end, from: start + shift })
      hidden.fill(1, start, end)
    }
  }
  return chosen.sort(byStart)
}

function outcomeOf({ calls, tag }: Transcript, entries: readonly Entry[], index: number): Entry["outcome"] {
  const [call, entry] = [calls[index] as Call, entries[index] as Entry]
  if (entry.outcome && entry.matches.length === 0) return entry.outcome
  const { result, listing } = hashedOf(call, entry)
  const hidden = new Uint8Array(result.hashes.length)
  const matches = chooseMatches(call, entry, entries, hidden)
  const pointers = matches.map(({ source, written, ...repeat }): Pointer => {
    const target = calls[source] as Call
    const between = calls.slice(source + 1, index)
    const name = nameOfCall(target, call)
    const alike = between.filter(
      (other, at) =>
        entries[source + 1 + at]?.treatment !== "cut" &&
        other.raw.tool === target.raw.tool &&
        nameOfCall(other, call) === name,
    )
    const there = written ? undefined : hashedOf(target, entries[source] as Entry).listing
    return { ...repeat, target: { call: target, written, listing: there, back: alike.length + 1 } }
  })
  const key = JSON.stringify([matches, pointers.map(({ target }) => target?.back)])
  if (entry.outcome?.key === key) return entry.outcome

  const draft = { call, lines: cleanLines(call), listing, tag }
  const write = (toOthers: Pointer[], marks: Uint8Array): string => {
    const own = textKindOf(call) === "file" ? [] : findOwnRepeats(result, marks)
    return writeResult(draft, [...toOthers, ...own].sort(byStart))
  }
  const text = write(pointers, hidden)
  const saved = text === call.raw.result ? 0 : estimateTokens(call.raw.result) - estimateTokens(text)
  if (saved < POLICY.tidy.leastSaved || text.trim() === "") return { key, hidden: hidden.fill(0) }

  const sizes = matches.map(({ start, end }) => tokensIn(result, start, end))
  const gained = sizes.length > 0 ? estimateTokens(write([], new Uint8Array(hidden.length))) - estimateTokens(text) : 0
  const share = gained / sum(sizes)
  const borrowed = new Map<number, number>()
  for (const [at, { source }] of matches.entries()) {
    borrowed.set(source, (borrowed.get(source) ?? 0) + share * (sizes[at] as number))
  }
  // A text that is made of slices would keep the whole result in memory; its clone does not.
  return { key, hidden, tidied: { text: structuredClone(text), saved, borrowed } }
}

/** Others are worked out again when they return. */
const CONVERSATIONS_REMEMBERED = 16

/** By the facts of a conversation's first call, which stay the same object from one request to the next. */
const remembered = new Map<CallFacts | undefined, Entry[]>()

function entriesOf({ calls }: Transcript): Entry[] {
  const key = calls[0]?.facts
  const entries = remembered.get(key) ?? []
  setNewest(remembered, key, entries, CONVERSATIONS_REMEMBERED)
  const changed = entries.findIndex((entry, at) => entry.facts !== calls[at]?.facts)
  if (changed >= 0) entries.length = changed
  while (entries.length < calls.length) entries.push(createEntry(calls, entries))
  return entries
}

/** By the index of each call in the transcript. Undefined where the result is sent as it is, or not at all. */
export function tidyResults(transcript: Transcript, treatmentOf: (call: Call) => Treatment): (Tidied | undefined)[] {
  const entries = entriesOf(transcript)
  let viewChanged = false
  return transcript.calls.map((call, index) => {
    const entry = entries[index] as Entry
    const treatment = call.raw.cleared ? "cut" : treatmentOf(call)
    viewChanged ||= treatment !== entry.treatment
    if (viewChanged) {
      entry.treatment = treatment
      entry.outcome = treatment === "tidy" && canBeTidied(call) ? outcomeOf(transcript, entries, index) : undefined
    }
    if (treatment !== "tidy" && index < entries.length - POLICY.tidy.reach.calls) entry.hashed = undefined
    return entry.outcome?.tidied
  })
}
