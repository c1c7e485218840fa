// The recall tool: brings back what was cut, verbatim, from the host's own store.

import { z } from "zod"
import { Refusal } from "../common/errors.ts"
import { oneLine } from "../common/escape.ts"
import { counted } from "../common/format.ts"
import type { SessionView } from "../session/view.ts"
import { valueText } from "../transcript/args.ts"
import { selectCalls } from "../transcript/ranges.ts"
import { parseReference } from "../transcript/reference.ts"
import { changesFiles, didChangeFiles, isFileCall, sharesFile, type Transcript } from "../transcript/transcript.ts"
import { callPassage, numberedLinesOf, type Passage, pageOf, paginate, passagesAt, thoughtPassage } from "./passages.ts"
import { describePassage, hiddenPassages, searchPassages } from "./search.ts"
import type { Tool, ToolOutput } from "./tool.ts"

// Models send numbers for strings, and fill arguments that they do not need with null or "".
const loose = z
  .unknown()
  .optional()
  .transform((value) => valueText(value ?? "").trim())
const argsSchema = z.object({ ref: loose, query: loose, lines: loose, page: loose })

type RecallArgs = z.output<typeof argsSchema>

const USAGE = 'Give a ref from a [pruned] list, such as "12" or "12b", or a query to search all that was pruned.'
const CALLS_LISTED = 60
const SMALLEST_PAGE_BYTES = 4000

const howToGet = (page: number): string => `ask for page ${page} to go on`

/** When a file's text is from, and what has happened to the file since. */
function provenance({ call, step }: Passage, stored: Transcript): string {
  if (!call || !isFileCall(call)) return ""

  const later = stored.calls.filter((other) => other !== call && other.step.position >= step.position)
  const change = later.findLast((other) => didChangeFiles(other) && sharesFile(other, call))
  const since = change
    ? `The file has been written since, last by #${change.facts.ref}.`
    : "No write or edit has changed the file since, though a command or the user may have."
  return ` ${since} Read it again before changing it.`
}

function siblings({ ref, call, step }: Passage): string {
  const others = [
    ...(call && call.facts.largeArgsTokens > 0 && !changesFiles(call) ? [`${call.facts.ref}.args`] : []),
    ...(call && changesFiles(call) ? [`${call.facts.ref}.${call.raw.status === "done" ? "result" : "args"}`] : []),
    ...(thoughtPassage(step).text ? [step.facts.thoughtRef] : []),
  ].filter((other) => other !== ref)
  return others.length > 0 ? ` See also ${others.join(", ")}.` : ""
}

function linesIn(passage: Passage, range: string): string {
  const [, first, dash, last] = /^\D{0,9}(\d{1,9})(\D{1,9})?(\d{1,9})?\D{0,9}$/.exec(range) ?? []
  if (first === undefined) throw new Refusal(`lines must be a range such as "40-80", not "${oneLine(range, 40)}".`)
  const [from, to] = [Math.max(1, Number(first)), Number(last ?? (dash ? Number.POSITIVE_INFINITY : first))]
  const all = numberedLinesOf(passage).filter(({ number }) => number > 0)
  const picked = all.filter(({ number }) => number >= from && number <= to)
  if (picked.length > 0) return picked.map((line) => line.text).join("\n")
  throw new Refusal(`#${passage.ref} has lines ${all[0]?.number ?? 0}-${all.at(-1)?.number ?? 0} only.`)
}

function quote(view: SessionView, passage: Passage, { lines, page: asked }: RecallArgs): ToolOutput {
  const { bytes, lines: mostLines } = view.input.host.toolResult
  // A page must leave room in a small window: about a tenth of it.
  const room = Math.max(SMALLEST_PAGE_BYTES, Math.floor((view.input.model.usable || bytes * 3) / 3))
  const pages = paginate(lines ? linesIn(passage, lines) : passage.text, Math.min(bytes, room), mostLines)
  const page = pageOf(asked, pages.length, `#${passage.ref}`)

  const { step, call } = passage
  const exit = call?.raw.exitCode === undefined ? "" : `, exit ${call.raw.exitCode}`
  const when = `from ${counted(step.age, "step")} ago, ${new Date(step.message.time).toISOString().slice(0, 16)}Z`
  const next = page < pages.length ? `; ${howToGet(page + 1)}` : ""
  const paging = pages.length > 1 ? ` Page ${page} of ${pages.length}${next}.` : ""
  const empty = passage.text === "" && passage.media.length === 0 ? " It is empty, or was sent only encrypted." : ""
  const notes = `${provenance(passage, view.stored)}${siblings(passage)}${paging}${empty}`
  return {
    text: `[${describePassage(passage)}${exit}, ${when}.${notes}]\n${pages[page - 1]}`,
    media: page === 1 && !lines ? passage.media : [],
  }
}

async function recall(view: SessionView, args: RecallArgs): Promise<ToolOutput> {
  const { ref, query, page } = args
  if (!ref && !query) throw new Refusal(USAGE)
  if (!ref) return { text: await searchPassages(hiddenPassages(view), { query, page, howToGet }) }

  const reference = parseReference(ref)
  // A marker's heading shows a range, so a model may well ask for one.
  const passages = reference
    ? passagesAt(view.stored, reference)
    : selectCalls(view.stored, ref).calls.map((call) => callPassage(call))
  const [only] = passages
  if (!only) throw new Refusal(`Nothing in this session has the ref "${oneLine(ref, 40)}". ${USAGE}`)
  if (query) return { text: await searchPassages(passages, { query, page, howToGet }) }
  if (passages.length === 1) return quote(view, only, args)
  return {
    text: [
      "That names several calls. Recall one at a time:",
      ...passages.slice(0, CALLS_LISTED).map(describePassage),
    ].join("\n"),
  }
}

export const recallTool: Tool = {
  name: "recall",
  description: "Get back pruned or compacted content verbatim by ref, or search all of it by query.",
  parameters: {
    ref: { type: "string", description: "e.g. 12, 12b, 12b.args, 12.thought" },
    query: { type: "string", description: "a phrase or words" },
    lines: { type: "string", description: "e.g. 40-80" },
    page: { type: "integer" },
  },
  async run(args, { engine, sessionID, authorize }): Promise<ToolOutput> {
    await authorize()
    return engine.withView(sessionID, (view) => {
      view.keepNumbers()
      return recall(view, argsSchema.parse(args))
    })
  },
}
