// Finds the runs of lines that a result shares with an earlier text, or repeats within itself. It sees only hashes.

import { POLICY } from "../policy.ts"
import { type HashedLines, type LineRange, tokensIn } from "./lines.ts"

/** A range of a result, whose lines are those of another text from line `from` on. */
export type Repeat = LineRange & { from: number }

/** A line such as a closing brace is everywhere, so it neither starts a search nor tells a reader where a run is. */
export const isDistinctive = (lines: HashedLines, at: number): boolean =>
  tokensIn(lines, at, at + 1) >= POLICY.tidy.distinctiveLineTokens

/** Returns a search for the runs of `leastTokens` or more that `own` shares with another text, in linear time. */
export function createRepeatFinder(own: HashedLines, leastTokens: number): (other: HashedLines) => Repeat[] {
  const { hashes } = own
  // Lines are looked up by the low bits of their hashes, which is quicker. Whole hashes are compared afterwards.
  const firstWith = new Map<number, number>()
  const firstAlike = hashes.map((hash, at) => {
    if (!isDistinctive(own, at)) return -1
    if (!firstWith.has(hash | 0)) firstWith.set(hash | 0, at)
    return firstWith.get(hash | 0) as number
  })

  return ({ hashes: others }) => {
    const foundAt = new Map<number | undefined, number>()
    for (let at = others.length - 1; at >= 0; at--) {
      const first = firstWith.get((others[at] as number) | 0)
      if (first !== undefined) foundAt.set(first, at)
    }
    const repeats: Repeat[] = []
    for (let at = 0; foundAt.size > 0 && at < hashes.length; at++) {
      const found = foundAt.get(firstAlike[at])
      if (found === undefined || hashes[at] !== others[found]) continue
      const shift = found - at
      const floor = repeats.at(-1)?.end ?? 0
      let [start, end] = [at, at + 1]
      while (start > floor && hashes[start - 1] === others[start - 1 + shift]) start--
      while (end < hashes.length && hashes[end] === others[end + shift]) end++
      if (tokensIn(own, start, end) < leastTokens) continue
      repeats.push({ start, end, from: start + shift })
      at = end - 1
    }
    return repeats
  }
}

/** The parts of a range whose lines all pass a test. */
export function rangesWhere({ start, end }: LineRange, passes: (at: number) => boolean): LineRange[] {
  const ranges: LineRange[] = []
  for (let at = start; at < end; at++) {
    if (!passes(at)) continue
    const last = ranges.at(-1)
    if (last?.end === at) last.end++
    else ranges.push({ start: at, end: at + 1 })
  }
  return ranges
}

/** Whether a run goes on from the very lines that it repeats, as the turns of a spinner do. */
export const isLoop = ({ start, end, from }: Repeat): boolean => from + (end - start) >= start

/**
 * The runs that repeat earlier lines of the same text. `hidden` marks the lines that are not sent, and gains theirs.
 */
export function findOwnRepeats(own: HashedLines, hidden: Uint8Array): Repeat[] {
  const { hashes } = own
  const lastWith = new Map<number, number>()
  const repeats: Repeat[] = []
  for (let start = 0; start < hashes.length; start++) {
    if (hidden[start] || tokensIn(own, start, start + 1) === 0) continue
    const key = (hashes[start] as number) | 0
    const from = lastWith.get(key) ?? start
    // A run that starts on a common line counts only as a loop, so it is not followed from far back.
    const period = isDistinctive(own, start) || start - from <= POLICY.tidy.loopLines ? start - from : 0
    let end = start
    while (period > 0 && hashes[end] === hashes[end - period] && !hidden[end] && !hidden[end - period]) end++
    const loops = end > start && isLoop({ start, end, from })
    if (loops) end -= (end - start) % period
    else while (end > start && tokensIn(own, end - 1, end) === 0) end--
    const least = loops ? POLICY.tidy.leastTokens.loop : POLICY.tidy.leastTokens.output
    if (tokensIn(own, start, end) < least || !(loops || isDistinctive(own, start))) {
      lastWith.set(key, start)
      continue
    }
    repeats.push({ start, end, from })
    hidden.fill(1, start, end)
    start = end - 1
  }
  return repeats
}
