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
import { linesOverlap, withoutLineNumber } from "../transcript/file-text.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import {
  type Call,
  changesFiles,
  didChangeFiles,
  mainArgOf,
  sharesFile,
  type Transcript,
} from "../transcript/transcript.ts"
import { cleanLines, textKindOf } from "./clean.ts"
import { findListing, type HashedLines, hashLines, type LineRange, type Listing, tokensIn } from "./lines.ts"
import { createRepeatFinder, findOwnRepeats, isDistinctive, type Repeat, rangesWhere } from "./repeats.ts"
import { isAlike, nameOfCall, type Pointer, writeResult } from "./wording.ts"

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
type SharedRun = Repeat & { source: number; written: boolean }

/** A call's texts as hashes: its result, with the part of it that lists a file, and what it wrote. */
type Hashed = { result: HashedLines; listing?: Listing; written?: HashedLines }

/** What is remembered of a call between requests. Only `outcome` holds text. */
type CallMemo = {
  facts: CallFacts
  /** Let go once the call is out of reach, unless it is tidied itself. */
  hashed?: Hashed
  /** Largest first. */
  sharedRuns: SharedRun[]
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

/**
 * The lines that a call put into a file. A patch marks them, and the unchanged ones around them, in its first column.
 */
function writtenLines(call: Call): (string | undefined)[] {
  const lines = mainArgOf(call).split("\n")
  if (!call.facts.isPatch) return lines
  return lines.map((line) => (/^[+ ]/.test(line) ? line.slice(1) : undefined))
}

function hashedOf(call: Call, memo: CallMemo): Hashed {
  if (memo.hashed) return memo.hashed
  const { raw, facts } = call
  const lines = raw.status === "done" && !raw.cleared ? cleanLines(call) : []
  const listing = facts.kind === "read" ? findListing(lines) : undefined
  const fileLine = (line: string, at: number): string | undefined =>
    listing && at >= listing.start && at < listing.end ? withoutLineNumber(line) : undefined
  const written = didChangeFiles(call) ? hashLines(writtenLines(call)) : undefined
  memo.hashed = { result: hashLines(listing ? lines.map(fileLine) : lines), listing, written }
  return memo.hashed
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
  return sharesFile(earlier, call) ? linesOverlap(earlier, call) : isAlike(earlier, call)
}

/**
 * Whether the model needs the text itself: it asks for what a pointer may just have stood for, though it has changed
 * nothing since, or it looks at a file that it has just failed to edit.
 */
function wantsWholeText(call: Call, recent: readonly number[], calls: readonly Call[], memos: CallMemo[]): boolean {
  for (const at of recent) {
    const earlier = calls[at] as Call
    if (earlier.step === call.step) continue
    if (changesFiles(earlier)) {
      if (sharesFile(earlier, call)) return earlier.raw.status === "failed"
      if (call.facts.files.length === 0) return false
    } else if (asksForSame(earlier, call)) return (memos[at] as CallMemo).sharedRuns.length > 0
  }
  return false
}

const isSmallEdit = ({ facts }: Call, read: Call): boolean =>
  facts.kind === "edit" && facts.argsTokens < read.facts.resultTokens / 2

function createMemo(calls: readonly Call[], memos: CallMemo[]): CallMemo {
  const call = calls[memos.length] as Call
  const { facts } = call
  const memo: CallMemo = { facts, sharedRuns: [] }
  const { result } = hashedOf(call, memo)
  if (!canBeTidied(call) || tokensIn(result, 0, result.hashes.length) < leastTokensOf(call)) return memo
  const recent = recentCalls(calls, memos.length)
  if (wantsWholeText(call, recent, calls, memos)) return memo
  const findRepeats = createRepeatFinder(result, leastTokensOf(call))
  for (const source of recent) {
    // A model that is to edit a file should not have to piece it together from other files.
    if (facts.files.length > 0 && facts.kind !== "list" && !sharesFile(call, calls[source] as Call)) continue
    // Nor from its small edits: what they changed is what it reads the file again to see.
    if (facts.kind === "read" && isSmallEdit(calls[source] as Call, call)) continue
    const earlier = hashedOf(calls[source] as Call, memos[source] as CallMemo)
    for (const text of earlier.written ? [earlier.written, earlier.result] : [earlier.result]) {
      for (const repeat of findRepeats(text))
        memo.sharedRuns.push({ ...repeat, source, written: text !== earlier.result })
    }
  }
  memo.sharedRuns.sort((a, b) => tokensIn(result, b.start, b.end) - tokensIn(result, a.start, a.end))
  return memo
}

const byStart = (a: LineRange, b: LineRange): number => a.start - b.start

/** A run begins and ends on lines that tell where it is. In a file, the lines around a change stay, to edit from. */
function narrowed({ result, listing }: Hashed, range: LineRange): LineRange {
  let { start, end } = range
  if (listing && start > listing.start) start += POLICY.tidy.contextLines
  if (listing && end < listing.end) end -= POLICY.tidy.contextLines
  // The first line of a listing can share its line with the host's opening tag.
  if (start === listing?.start) start++
  while (start < end && !isDistinctive(result, start)) start++
  while (start < end && !isDistinctive(result, end - 1)) end--
  return { start, end: Math.max(start, end) }
}

/** The shared runs that become pointers, in order. Their lines are marked in `hidden`. */
function choosePointers(call: Call, memo: CallMemo, memos: readonly CallMemo[], hidden: Uint8Array): SharedRun[] {
  const hashed = hashedOf(call, memo)
  const chosen: SharedRun[] = []
  for (const run of memo.sharedRuns) {
    const source = memos[run.source] as CallMemo
    if (source.treatment === "cut") continue
    const hiddenThere = run.written ? undefined : source.outcome?.hidden
    const shift = run.from - run.start
    for (const range of rangesWhere(run, (at) => !hidden[at] && !hiddenThere?.[at + shift])) {
      const { start, end } = narrowed(hashed, range)
      if (end === start || tokensIn(hashed.result, start, end) < leastTokensOf(call)) continue
      chosen.push({ ...run, start, end, from: start + shift })
      hidden.fill(1, start, end)
    }
  }
  return chosen.sort(byStart)
}

function outcomeOf({ calls, tag }: Transcript, memos: readonly CallMemo[], index: number): CallMemo["outcome"] {
  const [call, memo] = [calls[index] as Call, memos[index] as CallMemo]
  if (memo.outcome && memo.sharedRuns.length === 0) return memo.outcome
  const { result, listing } = hashedOf(call, memo)
  const hidden = new Uint8Array(result.hashes.length)
  const sharedRuns = choosePointers(call, memo, memos, hidden)
  const pointers = sharedRuns.map(({ source, written, ...repeat }): Pointer => {
    const target = calls[source] as Call
    const between = calls.slice(source + 1, index)
    const name = nameOfCall(target, call)
    const alike = between.filter(
      (other, at) =>
        memos[source + 1 + at]?.treatment !== "cut" &&
        other.raw.tool === target.raw.tool &&
        nameOfCall(other, call) === name,
    )
    const there = written ? undefined : hashedOf(target, memos[source] as CallMemo).listing
    return { ...repeat, target: { call: target, written, listing: there, back: alike.length + 1 } }
  })
  const key = JSON.stringify([sharedRuns, pointers.map(({ target }) => target?.back)])
  if (memo.outcome?.key === key) return memo.outcome

  const cleaned = { call, lines: cleanLines(call), listing, tag }
  const write = (toOthers: Pointer[], marks: Uint8Array): string => {
    const own = textKindOf(call) === "file" ? [] : findOwnRepeats(result, marks)
    return writeResult(cleaned, [...toOthers, ...own].sort(byStart))
  }
  const text = write(pointers, hidden)
  const saved = text === call.raw.result ? 0 : estimateTokens(call.raw.result) - estimateTokens(text)
  if (saved < POLICY.tidy.leastSaved || text.trim() === "") return { key, hidden: hidden.fill(0) }

  const sizes = sharedRuns.map(({ start, end }) => tokensIn(result, start, end))
  const gained = sizes.length > 0 ? estimateTokens(write([], new Uint8Array(hidden.length))) - estimateTokens(text) : 0
  const share = gained / sum(sizes)
  const borrowed = new Map<number, number>()
  for (const [at, { source }] of sharedRuns.entries()) {
    borrowed.set(source, (borrowed.get(source) ?? 0) + share * (sizes[at] as number))
  }
  // A text that is made of slices would keep the whole result in memory; its clone does not.
  return { key, hidden, tidied: { text: structuredClone(text), saved, borrowed } }
}

/** Others are worked out again when they return. */
const CONVERSATIONS_REMEMBERED = 16

/** By the facts of a conversation's first call, which stay the same object from one request to the next. */
const remembered = new Map<CallFacts | undefined, CallMemo[]>()

function memosOf({ calls }: Transcript): CallMemo[] {
  const key = calls[0]?.facts
  const memos = remembered.get(key) ?? []
  setNewest(remembered, key, memos, CONVERSATIONS_REMEMBERED)
  const changed = memos.findIndex((memo, at) => memo.facts !== calls[at]?.facts)
  if (changed >= 0) memos.length = changed
  while (memos.length < calls.length) memos.push(createMemo(calls, memos))
  return memos
}

/** By the index of each call in the transcript. Undefined where the result is sent as it is, or not at all. */
export function tidyResults(transcript: Transcript, treatmentOf: (call: Call) => Treatment): (Tidied | undefined)[] {
  const memos = memosOf(transcript)
  let viewChanged = false
  return transcript.calls.map((call, index) => {
    const memo = memos[index] as CallMemo
    const treatment = call.raw.cleared ? "cut" : treatmentOf(call)
    viewChanged ||= treatment !== memo.treatment
    if (viewChanged) {
      memo.treatment = treatment
      memo.outcome = treatment === "tidy" && canBeTidied(call) ? outcomeOf(transcript, memos, index) : undefined
    }
    if (treatment !== "tidy" && index < memos.length - POLICY.tidy.reach.calls) memo.hashed = undefined
    return memo.outcome?.tidied
  })
}
