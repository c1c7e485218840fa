// A text as numbered lines, and as the hashes by which its lines are found in other texts without keeping it.

import { lineNumberOf } from "../transcript/file-text.ts"
import { estimateTokens } from "../transcript/tokens.ts"

/** Lines `start` up to, but not including, `end`, counted from 0. */
export type LineRange = { start: number; end: number }

/** The range of a read's result that holds the file, and the number in the file of its first line. */
export type Listing = LineRange & { firstNumber: number }

/** The first lines that are numbered one after another. What follows them, such as a footer, is no part of the file. */
export function findListing(lines: readonly string[]): Listing | undefined {
  const numberAt = (at: number): number | undefined => lineNumberOf(lines[at] ?? "")
  const start = lines.findIndex((line) => lineNumberOf(line) !== undefined)
  if (start < 0) return undefined
  const firstNumber = numberAt(start) as number
  let end = start + 1
  while (numberAt(end) === firstNumber + end - start) end++
  return { start, end, firstNumber }
}

export type HashedLines = {
  /** 52 bits for each line. NaN, which equals nothing, for a line that no pointer may stand for. */
  hashes: readonly number[]
  /** The estimated tokens before each line, and after the last. */
  offsets: readonly number[]
}

/** Two multiplicative hashes side by side. A call into `node:crypto` for each line would take many times as long. */
function hashLine(line: string): number {
  let [low, high] = [0x811c9dc5, line.length]
  for (let at = 0; at < line.length; at++) {
    const code = line.charCodeAt(at)
    low = Math.imul(low ^ code, 0x01000193)
    high = Math.imul(high ^ (high >>> 15) ^ code, 0x5bd1e995)
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0)
}

/** Undefined stands for a line that must not match. */
export function hashLines(lines: readonly (string | undefined)[]): HashedLines {
  const hashes = lines.map((line) => (line === undefined ? Number.NaN : hashLine(line)))
  let tokens = 0
  const offsets = [0]
  for (const line of lines) {
    if (line) tokens += estimateTokens(line) + 1
    offsets.push(tokens)
  }
  return { hashes, offsets }
}

export const tokensIn = ({ offsets }: HashedLines, start: number, end: number): number =>
  (offsets[end] as number) - (offsets[start] as number)
