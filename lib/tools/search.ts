// Searches what the model can no longer see, and lists a page of matches with the lines around them.

import { stripVTControlCharacters } from "node:util"
import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { subjectOf } from "../pruning/digests/subject.ts"
import { isReasoningVoid } from "../pruning/state.ts"
import type { SessionView } from "../session/view.ts"
import { type Findings, findMatches, type Match, MOST_MATCHES } from "./matches.ts"
import { callPassage, messagePassage, numberedLinesOf, type Passage, pageOf, thoughtPassage } from "./passages.ts"
import { normalize } from "./query.ts"

const QUERY_CHARS = 1000
const MATCHES_PER_PAGE = 10
const LINES_PER_MATCH = 12
const TITLE_CHARS = 120
/** A longer line is shown only around the match, with `CONTEXT_CHARS` on either side. */
const LINE_CHARS = 240
const CONTEXT_CHARS = 80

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

export function describePassage({ ref, call, step }: Passage): string {
  if (call) return oneLine(`#${ref} ${call.raw.tool} ${subjectOf(call)}`.trimEnd())
  if (ref === step.facts.thoughtRef) return `#${ref}, earlier reasoning`
  const authors = { user: "the user", model: "the assistant", summary: "a compaction", host: "OpenCode" }
  return `#${ref}, an earlier message from ${authors[step.message.author]}`
}

/** Line by line, so that an escape that never ends cannot swallow the lines after it. */
const withoutColours = (text: string): string =>
  text.includes("\x1b") ? text.split("\n").map(stripVTControlCharacters).join("\n") : text

/** `from` and `to` are offsets in the normalized line, which may be longer or shorter than the line itself. */
function excerptOf(line: string, from: number, to: number): string {
  if (line.length <= LINE_CHARS) return line
  const [first, last] = [from - CONTEXT_CHARS, Math.min(to, from + QUERY_CHARS) + CONTEXT_CHARS]
  let [excerpt, offset] = ["", 0]
  for (const [piece] of line.matchAll(/.{1,16}/gsu)) {
    if (offset >= last) return `${excerpt}…`
    offset += normalize(piece).length
    excerpt = offset > first ? excerpt + piece : "…"
  }
  return excerpt
}

/** The lines of a match with their numbers, and the line before and after unless the match is in a long one. */
function quoteMatch(passage: Passage, { from, to }: Match): string[] {
  const text = normalize(passage.text)
  const before = text.slice(0, from).split("\n")
  const inside = text.slice(from, to).split("\n", LINES_PER_MATCH)
  const [first, column] = [before.length - 1, before.at(-1)?.length ?? 0]
  const lines = numberedLinesOf(passage)
  const context = (lines[first]?.text.length ?? 0) > LINE_CHARS ? 0 : 1
  const start = Math.max(0, first - context)
  return lines.slice(start, first + inside.length + context).flatMap(({ number, text: line }, at) => {
    const offset = start + at === first ? column : 0
    const shown = excerptOf(line, offset, offset + (inside[start + at - first]?.length ?? 0)).trimEnd()
    if (/^(?:\d+[:|])?$/.test(shown) && !inside[start + at - first]) return []
    return `  ${number === 0 || shown.startsWith(`${number}: `) ? "" : `${number}: `}${shown}`
  })
}

/** The matches under the passages that hold them. A file is often read more than once, so a repeat is only named. */
function listMatches(passages: readonly Passage[], matches: readonly Match[]): string[] {
  const firstWith = new Map<string, string>()
  return [...new Set(matches.map(({ source }) => source))].flatMap((source) => {
    const passage = passages[source] as Passage
    const own = matches.filter((match) => match.source === source).sort((a, b) => a.from - b.from)
    const lines = [...new Set(own.flatMap((match) => quoteMatch(passage, match)))].join("\n")
    const earlier = firstWith.get(lines)
    if (!earlier) firstWith.set(lines, passage.ref)
    return [oneLine(describePassage(passage), TITLE_CHARS), earlier ? `  (the same lines as in #${earlier})` : lines]
  })
}

function describeFindings({ matches, missing }: Findings): string {
  const { length } = matches
  const exact = matches.filter((match) => match.exact).length
  const count = length === 1 ? "1 match" : `${length}${length === MOST_MATCHES ? " or more" : ""} matches`
  const kind = exact === length ? "of the phrase" : exact === 0 ? "of the words" : `(${exact} of the whole phrase)`
  return `${count} ${kind}, best first.${missing.length > 0 ? ` Found nowhere: ${missing.join(", ")}.` : ""}`
}

export type SearchRequest = {
  query: string
  /** As it was typed. Empty for the first. */
  page: string
  /** Says how to get a page. */
  howToGet(page: number): string
}

/** The best matches come first, and among equals those of the earlier passage. */
export async function searchPassages(
  given: readonly Passage[],
  { query, page: asked, howToGet }: SearchRequest,
): Promise<string> {
  if (query.length > QUERY_CHARS) throw new Refusal(`A query may have ${QUERY_CHARS} characters at most.`)
  const passages = given.map((passage) => ({
    ...passage,
    text: withoutColours(passage.text),
    title: passage.call ? subjectOf(passage.call).slice(0, TITLE_CHARS) : "",
  }))
  const findings = await findMatches(passages, withoutColours(query))
  const pages = Math.ceil(findings.matches.length / MATCHES_PER_PAGE)
  if (pages === 0) {
    return `Nothing that was pruned matches ${quoted(query)}. Try other words. What is still in the context is not searched.`
  }

  const page = pageOf(asked, pages, "This search")
  const paging = pages > 1 ? ` Page ${page} of ${pages}${page < pages ? `; ${howToGet(page + 1)}` : ""}.` : ""
  return [
    `${describeFindings(findings)} Files may have changed since.${paging}`,
    ...listMatches(passages, findings.matches.slice((page - 1) * MATCHES_PER_PAGE, page * MATCHES_PER_PAGE)),
  ].join("\n")
}
