// Chooses the lines that a digest quotes of a cut call, and of the model's own words between calls: what an engineer
// would jot down, or else nothing.

import { POLICY } from "../../policy.ts"
import { lineNumberOf, replacedTextOf, withoutLineNumber } from "../../transcript/file-text.ts"
import { estimateTokens } from "../../transcript/tokens.ts"
import { type Call, changesFiles, contentOf, mainArgOf } from "../../transcript/transcript.ts"
import type { Excerpts } from "../state.ts"
import { isQuotable, type Line, lineAt, linesOf, withoutGutter } from "./lines.ts"
import { outlineOf, titlesOf } from "./outline.ts"
import { outputOf, verdictOf } from "./verdict.ts"

/** A file's line is quoted with its number and a line break. */
const quotedSize = ({ text, number }: Line): number => estimateTokens(text) + (number === undefined ? 1 : 3)

/** The tokens that a call's excerpts may take. */
export const excerptBudget = ({ facts, raw }: Call): number =>
  raw.status === "done" && facts.kind !== "todo"
    ? Math.min(POLICY.excerpts.mostTokens, POLICY.excerpts.callShare * facts.tokens)
    : 0

const quotable = (lines: readonly Line[]): Line[] => lines.filter(({ text }) => isQuotable(text))

/** The lines that fit into `tokens` together, taken in order. */
function fitting(lines: readonly Line[], tokens: number): Line[] {
  let left = tokens
  return lines.filter((line) => {
    const size = isQuotable(line.text) ? quotedSize(line) : Number.POSITIVE_INFINITY
    if (size > left) return false
    left -= size
    return true
  })
}

function excerptsOf(chosen: readonly Line[], more = 0): Excerpts | undefined {
  if (chosen.length === 0) return undefined
  const lines = chosen.toSorted((a, b) => a.at - b.at)
  const excerpts: Excerpts = { at: lines.map(({ at }) => at) }
  if (lines.every(({ number }) => number)) excerpts.numbers = lines.map(({ number = 0 }) => number)
  if (more > 0) excerpts.more = more
  return excerpts
}

/** As much of an outline as fits, with a count of what is left out of its first rank. */
function fitOutline(ranks: readonly Line[][], tokens: number): Excerpts | undefined {
  const first = ranks.find((rank) => rank.length > 0) ?? []
  const main = fitting(first, tokens)
  return main.length < first.length
    ? excerptsOf(main, first.length - main.length)
    : excerptsOf(fitting(ranks.flat(), tokens))
}

const isBrief = (lines: readonly Line[]): boolean =>
  lines.length <= POLICY.excerpts.brief.lines &&
  lines.every(({ text }) => isQuotable(text)) &&
  lines.reduce((chars, { text }) => chars + text.length, 0) <= POLICY.excerpts.brief.chars

const ADDRESS = /^(?:remote:)?\s*https?:\/\/\S+$|^\W*(?:Success: )?[Cc]reated \S.*\d|^ {0,2}"(?:id|url|html_url)": /

/** The id or address of what a call made, which no file holds. Where there are many, they are a listing instead. */
function addressesIn(output: readonly Line[]): Line[] {
  const addresses = quotable(output).filter(({ text }) => ADDRESS.test(text))
  return isBrief(addresses) ? addresses : []
}

const PATCHED_FILE = /^\*\*\* (?:Add|Update) File: (.*)/

/** The declarations that a patch adds, file by file. */
function patchOutline(patch: string): Line[][] {
  const added = new Map<string, Line[]>()
  let lines: Line[] = []
  for (const { at, text } of linesOf(patch)) {
    const path = PATCHED_FILE.exec(text)?.[1]
    if (path) {
      lines = []
      added.set(path, lines)
    } else if (text.startsWith("+") && isQuotable(text)) lines.push({ at, text: text.slice(1) })
  }
  return [[...added].flatMap(([path, own]) => outlineOf(path, own)[0] ?? [])]
}

/** The lines of a file that a call read or wrote. An edit does not tell where in the file its lines went. */
function fileLines(call: Call): Line[] {
  const source = contentOf(call)
  const lines = quotable(linesOf(source))
  if (call.facts.kind === "read") {
    return lines.flatMap(({ at, text }) => {
      const number = lineNumberOf(text)
      return number === undefined ? [] : { at, text: withoutLineNumber(text), number }
    })
  }
  if (call.facts.kind === "edit") {
    const old = new Set(linesOf(replacedTextOf(call)).map(({ text }) => text))
    return lines.filter(({ text }) => !old.has(text))
  }
  let [number, scanned] = [1, 0]
  return lines.map((line) => {
    for (; scanned < line.at; scanned++) if (source[scanned] === "\n") number++
    return { ...line, number }
  })
}

/** The files that a search found, those with the most matches first. A bare listing is given whole or not at all. */
function foundFiles(call: Call, tokens: number): Excerpts | undefined {
  const found = (call.facts.found?.files ?? []).toSorted((a, b) => b.matches - a.matches)
  const lines = found.map(({ at }) => ({ at, text: quotedLine(call, at) }))
  const chosen = fitting(lines, tokens)
  const more = lines.length - chosen.length
  return more > 0 && found[0]?.matches === 0 ? undefined : excerptsOf(chosen, more)
}

/** A command's verdict. Why it failed is part of that, so even a small output is granted a few lines for it. */
function commandExcerpts(call: Call, output: readonly Line[], tokens: number): Excerpts | undefined {
  const { failed, summary, causes } = verdictOf(call, output)
  if (failed || call.raw.exitCode) {
    const { failureTokens, failureLines } = POLICY.excerpts
    return excerptsOf(fitting([...summary, ...causes], Math.max(tokens, failureTokens)).slice(0, failureLines))
  }
  const [printed] = call.facts.files
  if (printed && summary.length === 0) return fitOutline(outlineOf(printed.path, quotable(output)), tokens)
  // A pipe hides the exit code, and a command that was stopped has none. The last line then says the most.
  const isOpen = call.facts.run?.ending !== undefined || /\| *(?:tail|tee)\b/.test(mainArgOf(call))
  const verdict = summary.length === 0 && isOpen ? output.slice(-1) : summary
  return excerptsOf(fitting([...new Set([...verdict, ...addressesIn(output)])], tokens))
}

export function chooseExcerpts(call: Call): Excerpts | undefined {
  const { facts, raw } = call
  const tokens = excerptBudget(call)
  if (tokens === 0 || raw.cleared) return undefined
  if (facts.isPatch) return fitOutline(patchOutline(contentOf(call)), tokens)
  if (facts.kind === "read" || changesFiles(call)) {
    const outline = outlineOf(facts.files[0]?.path ?? "", fileLines(call))
    return fitOutline(facts.kind === "edit" ? outline.slice(0, 1) : outline, tokens)
  }
  const output = outputOf(call)
  if (facts.found) {
    const whole = output.filter(({ at }) => at >= (facts.found?.files[0]?.at ?? Number.POSITIVE_INFINITY))
    const isShort = isBrief(whole.map(({ at }) => ({ at, text: quotedLine(call, at) })))
    return isShort ? excerptsOf(whole) : foundFiles(call, tokens)
  }
  if (isBrief(output)) return excerptsOf(output)
  if (facts.kind === "shell") return commandExcerpts(call, output, tokens)
  return fitOutline(titlesOf(output), tokens) ?? excerptsOf(fitting(addressesIn(output), tokens))
}

/** The line at an offset that was chosen, as a digest shows it. Empty where it can no longer be quoted. */
export function quotedLine(call: Call, at: number): string {
  const line = withoutGutter(call, lineAt(contentOf(call), at))
  const { directory } = call.step.message
  const isInside = call.facts.found && line.startsWith(directory) && /[/\\]/.test(line[directory.length] ?? "")
  const shown = isInside ? line.slice(directory.length + 1) : line
  return isQuotable(shown) ? shown : ""
}

/** A heading, or one sentence that only announces the calls which the digest lists anyway. */
const ANNOUNCEMENT =
  /^(?:\*\*[^*]*\*\*$|(?!.*[.!?—] \S).*[:：]$|(?:(?:ok(?:ay)?|good|great|perfect|now|next|first|then)[,.!]? )*(?:let me|let's|i[’']ll|i will|i need to|now)\b(?!.*[.!?] \S))/i

/** The lines worth keeping of a remark or a short note. Longer text is deliberation, of which a part would mislead. */
export function remarkLines(text: string): string[] {
  if (text.length > POLICY.excerpts.remarkChars) return []
  return linesOf(text)
    .map((line) => line.text.trim())
    .filter((line) => isQuotable(line) && !ANNOUNCEMENT.test(line))
}
