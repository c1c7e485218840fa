// Finds the rules and instructions that the host or a plugin has attached to a tool's result. They are attached once a
// session, so they must outlast the result.

import type { Span } from "../transcript/message.ts"

const TOPIC = "rules?|instructions?|guidelines?|conventions?|context|readme|reminder|polic(?:y|ies)"

/** `<system-reminder>`, `<project_rules path="…">`, `<projectRules>`, `<agents-md>`. */
const TAG = `<((?:[\\w-]{0,40}[-_])?(?:${TOPIC})|[a-z]{1,20}(?:rules|instructions)|agents[-_]md)(?: [^>\\n]{0,300})?>`
/** `[Rule: app/[id]/style.md]`, `[SYSTEM REMINDER]`. A single word in brackets is a section of a settings file. */
const HEADING = `\\[(?:(?:\\w{1,20} ){0,3}(?:${TOPIC}): .{1,300}|(?:\\w{1,20} ){1,3}(?:rules|instructions|reminder))\\]$`

/** Each starts a line. */
const OPENING = new RegExp(`^(?:${TAG}|${HEADING}|Instructions from: )`, "gim")

/** A file as each version of the host prints it, from its heading to its footer. */
const FILE_FRAMES = [
  { opening: /^<path>/m, closing: /(?<=^<\/content>)/m },
  { opening: /^Read file /m, closing: /\n(?![\d\n]|\[Output truncated)|$/ },
]

const SPEAKS_OF_RULES = new RegExp(`(?<![a-z])(?:${TOPIC}|agents\\.md|must|always|never)(?![a-z])`, "i")

/** In output that is not a read, a block longer than this is the output itself. */
const MOST_CHARS = 30_000

/** The wrapped blocks within a span. One with no closing tag runs to the next opening. */
function blocksIn(result: string, { start, end }: Span): Span[] {
  const text = result.slice(start, end)
  const blocks: Span[] = []
  let closedAt = 0
  for (const { index, 1: tag } of text.matchAll(OPENING)) {
    if (index < closedAt) continue
    const last = blocks.at(-1)
    if (last) last.end = Math.min(last.end, start + index)
    const closing = tag ? text.indexOf(`</${tag}>`, index) : -1
    // A tag that is never closed holds all the rest, which also keeps the search linear.
    closedAt = !tag ? index : closing < 0 ? text.length : closing + `</${tag}>`.length
    blocks.push({ start: start + index, end: tag ? start + closedAt : end })
  }
  return blocks
}

/** Around a file, anything that speaks of rules counts, whatever its wrapper. */
function aroundFile(result: string, { start, end }: Span): Span[] {
  return [
    { start: 0, end: start },
    { start: end, end: result.length },
  ].flatMap((side) => {
    // Each block counts by itself, so that it is recognised when it comes again beside other blocks.
    const starts = [side.start, ...blocksIn(result, side).map((block) => block.start)]
    const pieces = starts.map((from, at) => ({ start: from, end: starts[at + 1] ?? side.end }))
    return pieces.filter((piece, at) => at > 0 || SPEAKS_OF_RULES.test(result.slice(piece.start, piece.end)))
  })
}

/** In other output, only blocks that were put before it or after it count: it may well quote such a block itself. */
function aroundOutput(result: string): Span[] {
  const blocks = blocksIn(result, { start: 0, end: result.length })
  const isBlank = (from: number, to = result.length): boolean => result.slice(from, to).trim() === ""
  const lastInside = blocks.findLastIndex(({ end }, at) => !isBlank(end, blocks[at + 1]?.start))
  const isWhole = lastInside < 0 && blocks[0]?.start === 0
  return blocks.filter(
    ({ start, end }, at) => !isWhole && (at > lastInside || start === 0) && end - start <= MOST_CHARS,
  )
}

function fileIn(result: string): Span | undefined {
  for (const { opening, closing } of FILE_FRAMES) {
    const start = result.search(opening)
    const length = start < 0 ? -1 : result.slice(start).search(closing)
    if (length >= 0) return { start, end: start + length }
  }
  return undefined
}

export function findAttachedRules(result: string, isRead: boolean): Span[] {
  const file = isRead ? fileIn(result) : undefined
  return file ? aroundFile(result, file) : aroundOutput(result)
}
