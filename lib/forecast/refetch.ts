// Guesses what a model would have had to fetch again before it could write a recorded reply.
//
// A reply borrows from earlier calls: an edit quotes lines of a file, and code or prose uses names that it saw there.
// Where a request no longer shows what a reply borrowed from a call, the model is taken to make that call again first.

import { type Edits, editedResult, type StepEdit } from "../pruning/edits.ts"
import { valueText } from "../transcript/args.ts"
import type { Message, ToolCall } from "../transcript/message.ts"
import { type Call, mainArgOf, type Step } from "../transcript/transcript.ts"

/** What a reply took from each earlier call. */
export type Borrowings = ReadonlyMap<ToolCall, { lines: string[]; names: string[] }>

/** A name of several words, such as `parseArgs` or `MAX_DEPTH`, which a model cannot simply know. */
const NAME = /\b(?:[A-Za-z][a-z\d]{1,30}[A-Z_]|[A-Z]{2,30}_)\w{2,60}/g

/** One name can be guessed or remembered from the model's own words. This many cannot. */
const LEAST_LOST_NAMES = 2

/** A shorter line could stand anywhere. */
const LEAST_LINE_CHARS = 20

/** So much of a reply is enough to tell what it rests on, and bounds the search. */
const MOST_LINES = 30
const MOST_NAMES = 100

const namesIn = (text: string): string[] => text.match(NAME) ?? []

/** The lines in an edit's arguments, without the signs that a patch puts before them. */
const linesIn = ({ raw }: Call): string[] =>
  Object.values(raw.args)
    .flatMap((value) => (typeof value === "string" ? value.split("\n") : []))
    .map((line) => line.replace(/^[-+]/, "").trim())
    .filter((line) => line.length >= LEAST_LINE_CHARS)
    .slice(0, MOST_LINES)

/** For each step of a recording, what it borrowed from the calls that the model could then see. */
export function findBorrowings(steps: readonly Step[]): Map<Step, Borrowings> {
  const lastToShow = new Map<string, ToolCall>()
  const callsOnFile = new Map<string, Call[]>()

  function borrowingsOf(step: Step, names: ReadonlySet<string>): Borrowings {
    const found = new Map<ToolCall, { lines: string[]; names: string[] }>()
    const add = (source: ToolCall | undefined, kind: "lines" | "names", text: string): void => {
      if (!source) return
      const taken = found.get(source) ?? { lines: [], names: [] }
      taken[kind].push(text)
      found.set(source, taken)
    }
    for (const name of [...names].slice(0, MOST_NAMES)) add(lastToShow.get(name), "names", name)
    for (const edit of step.calls.filter(({ facts }) => facts.kind === "edit")) {
      const earlier = edit.facts.files.flatMap(({ id }) => callsOnFile.get(id) ?? [])
      for (const line of linesIn(edit)) {
        if (edit.facts.files.some(({ path }) => line.endsWith(path))) continue
        const source = earlier.findLast((call) => call.raw.result.includes(line) || mainArgOf(call).includes(line))
        add(source?.raw, "lines", line)
      }
    }
    return found
  }

  const borrowings = new Map<Step, Borrowings>()
  for (const step of steps) {
    if (step.message.author === "summary") {
      lastToShow.clear()
      callsOnFile.clear()
    }
    if (step.message.author !== "model") continue
    const written = step.calls.map(({ raw }) => Object.values(raw.args).map(valueText).flatMap(namesIn))
    borrowings.set(step, borrowingsOf(step, new Set([...written.flat(), ...namesIn(step.message.text)])))
    step.calls.forEach((call, at) => {
      for (const name of written[at] ?? []) if (!lastToShow.has(name)) lastToShow.set(name, call.raw)
      for (const name of namesIn(call.raw.result)) lastToShow.set(name, call.raw)
      for (const { id } of call.facts.files) callsOnFile.set(id, [...(callsOnFile.get(id) ?? []), call])
    })
  }
  return borrowings
}

function shows({ text, reasoning, calls }: Message, edit: StepEdit | undefined, wanted: string): boolean {
  if (edit === "drop") return false
  if (text.includes(wanted) || (!edit?.dropReasoning && reasoning?.includes(wanted))) return true
  return calls.some(({ args, result }, at) => {
    const change = edit?.calls[at] ?? {}
    if (change === "drop") return false
    return [editedResult(result, change), ...Object.values(change.args ?? args)].some((value) =>
      valueText(value).includes(wanted),
    )
  })
}

/** The calls to make again, given what a reply borrowed and the request that the model has instead. */
export function callsToRepeat(
  borrowings: Borrowings,
  steps: readonly { message: Message }[],
  edits: Edits,
): ToolCall[] {
  return [...borrowings].flatMap(([source, { lines, names }]) => {
    if (lines.length === 0 && names.length < LEAST_LOST_NAMES) return []
    const position = steps.findLastIndex(({ message }) => message.calls.includes(source))
    const own = steps[position]?.message
    if (own && edits[position] === undefined) return []
    const isLost = (text: string): boolean =>
      !(own && shows(own, edits[position], text)) &&
      !steps.findLast(({ message }, at) => shows(message, edits[at], text))
    return lines.some(isLost) || names.filter(isLost).length >= LEAST_LOST_NAMES ? [source] : []
  })
}
