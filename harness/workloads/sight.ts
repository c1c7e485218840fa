// What a model can make out in a request: which lines it shows, and which cut calls `recall` could bring back.
import type { Block, Prompt } from "../provider/prompt.ts"

const LINE_NUMBER = /^\s*\d+[:|\t] ?/
const PNG_DATA = /iVBOR[\w+/=]+/g

function linesIn({ kind, text }: Block): string[] {
  if (kind === "media") return text.match(PNG_DATA) ?? []
  const plain = kind === "call" ? Object.values(JSON.parse(text)).join("\n") : text
  return plain.split("\n").map((line) => line.replace(LINE_NUMBER, "").trim())
}

export interface Sight {
  /** Turns to the next request. */
  look(request: Prompt): void
  shows(lines: readonly string[]): boolean
}

/** Successive requests have most blocks in common, so only those that came or went are split into lines. */
export function createSight(): Sight {
  const blocks = new Map<string, string[]>()
  const copies = new Map<string, number>()
  const count = (lines: readonly string[], change: number): void => {
    for (const line of lines) copies.set(line, (copies.get(line) ?? 0) + change)
  }
  return {
    look(request) {
      const now = new Map(request.blocks.map((block) => [block.text, block]))
      for (const [text, lines] of blocks) {
        if (now.has(text)) continue
        count(lines, -1)
        blocks.delete(text)
      }
      for (const [text, block] of now) {
        if (blocks.has(text)) continue
        const lines = linesIn(block)
        count(lines, 1)
        blocks.set(text, lines)
      }
    },
    shows: (lines) => lines.every((line) => copies.get(line)),
  }
}

function exchangesIn({ blocks }: Prompt): { call: Block; result: string }[] {
  const calls = new Map<string | undefined, Block>()
  return blocks.flatMap((block) => {
    if (block.kind === "call") calls.set(block.id, block)
    const call = block.kind === "result" && calls.get(block.id)
    return call ? [{ call, result: block.text }] : []
  })
}

const MARKER_OPENING = "[pruned "
const MARKER_LINE = /^#(\d+[a-z]*) (?!edit|write|recall).*$/gm

/** The references under which markers list calls that showed `subject`, oldest first. */
export function referencesTo(subject: string, request: Prompt): string[] {
  return exchangesIn(request).flatMap(({ call, result }) => {
    const start = result.indexOf(MARKER_OPENING)
    if (start < 0) return []
    return [...result.slice(start).matchAll(MARKER_LINE)].flatMap(([line, ref = ""]) =>
      (line.includes("(this call)") ? call.text : line).includes(subject) ? [ref] : [],
    )
  })
}

/** The pages of a reference that the request does not show. Until it shows one, only the first is known of. */
export function pagesToRecall(ref: string, request: Prompt): number[] {
  const shown = new Set<number>()
  let pages = 1
  for (const { call, result } of exchangesIn(request)) {
    if (call.name !== "recall" || JSON.parse(call.text).ref !== ref || result.startsWith(MARKER_OPENING)) continue
    const [, page = 1, of = 1] = /Page (\d+) of (\d+)/.exec(result) ?? []
    shown.add(Number(page))
    pages = Math.max(pages, Number(of))
  }
  return Array.from({ length: pages }, (_, at) => at + 1).filter((page) => !shown.has(page))
}
