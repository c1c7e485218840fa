// Reads the counts, pages and references that a user types, and names references for the user in turn.

import { Refusal } from "../common/errors.ts"
import { oneLine, printable, quoted } from "../common/escape.ts"
import { paragraphs } from "../common/format.ts"
import { subjectOf } from "../pruning/digests/subject.ts"
import type { SessionView } from "../session/view.ts"
import { paginate } from "../tools/passages.ts"
import { selectCalls } from "../transcript/ranges.ts"
import { parseReference } from "../transcript/reference.ts"
import { type Call, callOf, mainArgOf, type Transcript } from "../transcript/transcript.ts"

/** Undefined where nothing was typed. */
export function countIn(typed: string, most = 1_000_000): number | undefined {
  if (typed === "") return undefined
  const count = /^#?\d+$/.test(typed) ? Number(typed.replace("#", "")) : 0
  if (count >= 1 && count <= most) return count
  throw new Refusal(`Expected a whole number from 1 to ${most}, not ${quoted(typed)}.`)
}

/** Takes a closing `page 2` off an argument. */
export function splitPage(argument: string): { subject: string; page: string } {
  const [, subject = argument, page = ""] = /^(|.*\s)page (\d+)$/is.exec(argument) ?? []
  return { subject: subject.trim(), page }
}

const PAGE = { bytes: 20_000, lines: 400 }

/** One page of a text, made safe to print. `line` is what to type after `/dcp` to get the text. */
export function pageText(text: string, typedPage: string, line: string): string {
  const pages = paginate(text, PAGE.bytes, PAGE.lines)
  const page = countIn(typedPage, pages.length) ?? 1
  const next = page < pages.length ? ` /dcp ${line} page ${page + 1} goes on.` : ""
  return paragraphs(
    printable(pages[page - 1] ?? "").trimEnd(),
    pages.length > 1 && `Page ${page} of ${pages.length}.${next}`,
  )
}

const itemsOf = (typed: string): string[] => typed.split(/[\s,;]+/).filter(Boolean)

export const areReferences = (typed: string): boolean =>
  itemsOf(typed).every((item) => item.split("-").every((end) => end === "" || parseReference(end)))

export type CallSelection = {
  calls: Call[]
  /** The references of the calls, and of the thoughts that were named as such. */
  refs: string[]
}

const isThought = (item: string): boolean => parseReference(item)?.part === "thought"

/** What references such as `12`, `12b`, `12.thought` and `12-40` name in the next request. */
export function selectionIn({ input: { transcript }, stored }: SessionView, typed: string): CallSelection {
  const items = itemsOf(typed)
  const { calls, unknown } = selectCalls(transcript, items.filter((item) => !isThought(item)).join())
  const refs = calls.map(({ facts }) => facts.ref)
  for (const item of items.filter(isThought)) {
    const step = transcript.byNumber.get(parseReference(item)?.number ?? 0)
    if (step) refs.push(step.facts.thoughtRef)
    else unknown.push(item)
  }
  const [missing] = unknown
  if (missing !== undefined) {
    const number = parseReference(missing)?.number ?? 0
    throw stored.byNumber.has(number)
      ? new Refusal(`#${number} is no longer in the context. /dcp show ${number} still prints it.`)
      : unknownReference(missing)
  }
  if (refs.length === 0) throw new Refusal(`${quoted(typed)} names no tool call. Messages are never cut.`)
  return { calls, refs }
}

export const unknownReference = (typed: string): Refusal =>
  new Refusal(
    `Nothing here has the reference ${quoted(typed)}. /dcp log and /dcp context list references, such as 12 or 12b.`,
  )

export const AUTHORS = { user: "user", model: "assistant", summary: "compaction summary", host: "assistant" }

const LABEL_CHARS = 48
/** No more of a command or a path is looked at, however long it is. */
const EXAMINED_CHARS = 2000

/** What only prepares for a command: a change of folder, an environment or a variable. */
const PREPARATION =
  /^(?:(?:cd|pushd|export|source|\.|eval|set|unset|nvm use|Set-Location) [^&;\n]*(?:&&|;|\n)\s*|\w+=(?:"[^"]*"|'[^']*'|[^\s"';&])*(?: *&&|;|\s)\s*)+(?=\S)/
/** The folders of a deep path, all but the last. */
const UPPER_FOLDERS = /(?<![^\s"'=])(?:[^\s"'=/\\]*[/\\]){2,}(?=[^\s/\\]+[/\\][^\s/\\])/g

/** Long commands start alike, and paths differ at their ends. So a text that is too long loses those parts first. */
function shortened(text: string): string {
  const fits = (each: string): boolean => each.length <= LABEL_CHARS
  if (fits(text)) return oneLine(text)
  const main = text.slice(0, EXAMINED_CHARS).replace(PREPARATION, "… ")
  return oneLine(fits(main) ? main : main.replace(UPPER_FOLDERS, "…/"), LABEL_CHARS)
}

export function callLabel(call: Call): string {
  const subject = call.facts.kind === "shell" ? `\`${shortened(mainArgOf(call))}\`` : shortened(subjectOf(call))
  return `${oneLine(call.raw.tool, LABEL_CHARS)} ${subject}`.trimEnd()
}

/** For the reference of a call or of a thought. */
export function refLabel(transcript: Transcript, ref: string): string {
  const call = callOf(transcript, ref)
  return call ? `#${ref} ${callLabel(call)}` : `#${ref}`
}
