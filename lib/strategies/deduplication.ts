// Of calls with the same tool, arguments and output, only the newest need stay.

import type { ToolCall } from "../transcript/message.ts"
import type { Call } from "../transcript/transcript.ts"
import { type Candidate, outweighsMarker, type Strategy, type StrategyInput } from "./strategy.ts"

const sameOutcome = (a: ToolCall, b: ToolCall): boolean =>
  a.result === b.result &&
  a.status === b.status &&
  a.exitCode === b.exitCode &&
  a.media.length === b.media.length &&
  a.media.every((media, at) => media.url === b.media[at]?.url)

/** Bounds the comparisons for a command that is polled and answers differently each time. */
const OUTCOMES_COMPARED = 8

function findDuplicates({ visible }: StrategyInput): Candidate[] {
  const found: Candidate[] = []
  const later = new Map<number, Call[]>()
  for (const call of visible.filter(outweighsMarker).toReversed()) {
    const key = call.facts.request + call.raw.result.length
    const alike = later.get(key) ?? []
    const by = alike.find((other) => other.facts.request === call.facts.request && sameOutcome(other.raw, call.raw))
    if (by) found.push({ step: call.step, call, cause: by.step, by })
    else later.set(key, [call, ...alike.slice(0, OUTCOMES_COMPARED - 1)])
  }
  return found
}

export const deduplication: Strategy = {
  title: "Repeated calls.",
  description: "Of calls with the same tool, arguments and output, keep the newest.",
  label: "duplicate",
  effect: "pointer",
  relation: "same as",
  find: findDuplicates,
}
