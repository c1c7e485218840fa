// The texts of a session that a reference can name, and their pages and lines.

import { Refusal } from "../common/errors.ts"
import { counted } from "../common/format.ts"
import { argsText } from "../transcript/args.ts"
import { lineNumberOf } from "../transcript/file-text.ts"
import type { Media } from "../transcript/message.ts"
import type { Reference } from "../transcript/reference.ts"
import { type Call, callsAt, didChangeFiles, type Step, type Transcript } from "../transcript/transcript.ts"

export type Passage = { ref: string; text: string; media: readonly Media[]; step: Step; call?: Call }

/** A bare reference means what a call wrote, or else what it returned. */
const mainPart = (call: Call): "args" | "result" => (didChangeFiles(call) ? "args" : "result")

export function callPassage(call: Call, part: "args" | "result" = mainPart(call)): Passage {
  const { raw, facts, step } = call
  const ref = part === mainPart(call) ? facts.ref : `${facts.ref}.${part}`
  if (part === "args") return { ref, text: argsText(raw.args), media: [], step, call }
  return { ref, text: raw.fullResult ?? raw.result, media: raw.media, step, call }
}

/** A step's reasoning and, where it made calls, what it said beside them. */
export function thoughtPassage(step: Step): Passage {
  const { reasoning, text } = step.message
  const parts = [reasoning, step.calls.length > 0 ? text : ""].filter(Boolean)
  return { ref: step.facts.thoughtRef, text: parts.join("\n\n"), media: [], step }
}

/** A user's message, an answer or a summary. */
export const messagePassage = (step: Step): Passage => ({
  ref: `${step.number}`,
  text: step.message.text,
  media: step.message.media,
  step,
})

/** The passages that a reference names: one for each call where it names a whole step, and none where it is unknown. */
export function passagesAt(transcript: Transcript, reference: Reference): Passage[] {
  const step = transcript.byNumber.get(reference.number)
  if (!step) return []
  const { part } = reference
  if (part === "thought") return [thoughtPassage(step)]
  if (step.calls.length === 0) return reference.call === undefined && !part ? [messagePassage(step)] : []
  return callsAt(transcript, reference).map((call) => callPassage(call, part))
}

const encoder = new TextEncoder()

/** Joined, the pages are the text. They end at a line's end wherever a line fits. */
export function paginate(text: string, pageBytes: number, pageLines = Number.POSITIVE_INFINITY): string[] {
  const pages: string[] = []
  const buffer = new Uint8Array(pageBytes)
  for (let start = 0; start < text.length || pages.length === 0; ) {
    // One character more than can fit, so that a pair of surrogates is never split.
    const fitting = text.slice(start, start + encoder.encodeInto(text.slice(start, start + pageBytes + 1), buffer).read)
    const lines = fitting.split("\n").slice(0, pageLines + 1)
    const last = lines.length === 1 || (lines.length <= pageLines && start + fitting.length === text.length)
    const page = last ? fitting : `${lines.slice(0, -1).join("\n")}\n`
    pages.push(page)
    start += page.length
  }
  return pages
}

/** The page that was asked for, of the `count` that `what` has. Models write 0 or nothing for the first. */
export function pageOf(asked: string, count: number, what: string): number {
  const page = Number(asked) === 0 ? 1 : Number(asked)
  if (Number.isInteger(page) && page >= 1 && page <= count) return page
  throw new Refusal(`${what} has ${counted(count, "page")}, counted from 1.`)
}

export type PassageLine = { number: number; text: string }

/** A read of a file keeps the file's own line numbers; the lines around them get 0. */
export function numberedLinesOf({ text, call, ref }: Passage): PassageLine[] {
  const numbered = call?.facts.lines !== undefined && ref === call.facts.ref
  return text.split("\n").map((line, at) => ({ number: numbered ? (lineNumberOf(line) ?? 0) : at + 1, text: line }))
}
