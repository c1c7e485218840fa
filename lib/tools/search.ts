// Finds lines in everything that the model can no longer see. A query is plain text, never a pattern.

import { oneLine } from "../common/escape.ts"
import { seen } from "../common/format.ts"
import { subjectOf } from "../pruning/digest.ts"
import { isReasoningVoid } from "../pruning/state.ts"
import type { SessionView } from "../session/view.ts"
import { callPassage, linesOf, messagePassage, type Passage, thoughtPassage } from "./passages.ts"

export const QUERY_CHARS = 1000
const MOST_LINES = 40
const LINE_CHARS = 240

/** What was cut, cleared by the host or compacted away, newest first. */
export function hiddenPassages({ stored, input }: SessionView): Passage[] {
  const { transcript, state } = input
  return stored.steps.toReversed().flatMap((step) => {
    const gone = !transcript.byNumber.has(step.number)
    // Reasoning between calls goes with the call that follows it.
    const trimmed = step.calls.some(({ facts }, at) => at > 0 && state.cuts.has(facts.ref))
    const thoughtGone =
      gone || trimmed || isReasoningVoid(state, input.model, step) || state.cuts.has(step.facts.thoughtRef)
    const calls = step.calls.filter(
      // What a recall returned is there already, under its own reference.
      ({ facts, raw }) =>
        facts.kind !== "recall" && (gone || raw.cleared || raw.fullResult || state.cuts.has(facts.ref)),
    )
    return [
      ...(gone && step.calls.length === 0 ? [messagePassage(step)] : []),
      ...calls.flatMap((call) => [callPassage(call, "result"), callPassage(call, "args")]),
      ...(thoughtGone ? [thoughtPassage(step)] : []),
    ]
  })
}

/** Lower case, with every character where it was. Only the dotted İ would grow. */
const folded = (text: string): string => text.replaceAll("İ", "i").toLowerCase()

function around(line: string, word: string): string {
  if (line.length <= LINE_CHARS) return line
  const start = Math.max(0, folded(line).indexOf(word) - LINE_CHARS / 3)
  const end = start + Math.max(LINE_CHARS, word.length + LINE_CHARS / 2)
  const excerpt = line.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, "")
  return `${start > 0 ? "…" : ""}${excerpt}${end < line.length ? "…" : ""}`
}

type Hit = { passage: Passage; lines: { number: number; text: string }[] }

function hitsFor(passages: readonly Passage[], words: readonly string[]): Hit[] {
  const matches = (text: string): boolean => {
    const lower = folded(text)
    return words.every((word) => lower.includes(word))
  }
  return passages
    .filter((passage) => matches(passage.text))
    .map((passage) => ({ passage, lines: linesOf(passage).filter((line) => matches(line.text)) }))
    .filter(({ lines }) => lines.length > 0)
}

export function describePassage({ ref, call, step }: Passage): string {
  if (call) return `#${ref} ${oneLine(call.raw.tool)} ${subjectOf(call)}`.trimEnd()
  if (ref === step.facts.thoughtRef) return `#${ref}, your earlier reasoning`
  const authors = { user: "the user", model: "you", summary: "a compaction", host: "OpenCode" }
  return `#${ref}, an earlier message from ${authors[step.message.author]}`
}

/** Lines that hold the whole query or, where none does, all of its words. Letter case is ignored. */
export function search(passages: readonly Passage[], query: string): string {
  const phrase = folded(query)
  const exact = hitsFor(passages, [phrase])
  const words = exact.length > 0 ? [phrase] : [...new Set(phrase.split(/\s+/))]
  const hits = exact.length > 0 || words.length === 1 ? exact : hitsFor(passages, words)
  if (hits.length === 0) {
    return `No pruned line holds "${oneLine(query, 100)}". A query is plain text, not a pattern: try fewer or other words. What you can still see is not searched.`
  }

  // Each text gets its share, so that one noisy log cannot crowd out the rest.
  const share = Math.max(1, Math.floor(MOST_LINES / hits.length))
  const listed = hits.slice(0, MOST_LINES).flatMap(({ passage, lines }) => [
    describePassage(passage),
    ...lines.slice(0, share).map(({ number, text }) => {
      const prefix = number === 0 || text.startsWith(`${number}: `) ? "" : `${number}: `
      return `  ${prefix}${around(text, words[0] ?? "")}`
    }),
    ...(lines.length > share ? [`  (${lines.length - share} more here: give this ref with the query)`] : []),
  ])
  const total = hits.reduce((count, { lines }) => count + lines.length, 0)
  const more = hits.length > MOST_LINES ? `; the newest ${MOST_LINES} follow, so narrow the query for the rest` : ""
  const heading = `${seen(total, "matching line")} in ${seen(hits.length, "earlier text")}${more}. Files may have changed since.`
  return [heading, ...listed].join("\n")
}
