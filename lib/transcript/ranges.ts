// Reads lists and ranges of references, such as "12-40, 43b", as a person or a model might type them.

import { parseReference } from "./reference.ts"
import { type Call, callsAt, type Transcript } from "./transcript.ts"

const MOST_ITEMS = 500
const RANGE_SIGN = /\s?(?:-|–|—|\.{2,3}|\bto\b)\s?/g

/** The calls of `12`, `12b` or `12-40`. Undefined where an end names no message of the transcript. */
function callsIn(transcript: Transcript, item: string): readonly Call[] | undefined {
  const ends = item.split("-").map(parseReference)
  const spans = ends.map((end) => (end ? transcript.byNumber.get(end.number) && callsAt(transcript, end) : undefined))
  if (ends.length > 2 || spans.includes(undefined)) return undefined
  const positions = ends.map((end) => transcript.byNumber.get(end?.number ?? 0)?.position ?? 0)
  const [low, high] = [Math.min(...positions), Math.max(...positions)]
  const between = transcript.steps.slice(low + 1, high).flatMap((step) => step.calls)
  return [...spans.flatMap((calls) => calls ?? []), ...between]
}

/** The calls that a text names, in the order of the history, and its items that name nothing. */
export function selectCalls(transcript: Transcript, typed: string): { calls: Call[]; unknown: string[] } {
  const items = typed
    .replace(/\s+/g, " ")
    .replace(/\bsteps? /gi, "")
    .replace(RANGE_SIGN, "-")
    .split(/[ ,;[\]"]+/)
    .filter(Boolean)
  const named = new Set<Call>()
  const unknown = items.slice(MOST_ITEMS)
  for (const item of items.slice(0, MOST_ITEMS)) {
    const calls = callsIn(transcript, item)
    if (!calls) unknown.push(item)
    for (const call of calls ?? []) named.add(call)
  }
  return { calls: transcript.calls.filter((call) => named.has(call)), unknown }
}
