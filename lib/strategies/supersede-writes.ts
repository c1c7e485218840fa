// A later view of a file replaces the earlier reads, writes and edits that it covers; a todo list replaces older ones.

import { type Call, isFileCall } from "../transcript/transcript.ts"
import { type Candidate, outweighsMarker, type Strategy, type StrategyInput } from "./strategy.ts"

const WHOLE = { from: 1, to: Number.POSITIVE_INFINITY }

/** Bounds the comparisons for a file that is read in very many pieces. */
const VIEWS_COMPARED = 32

type FileView = { call: Call; from: number; to: number; changedBefore: boolean }

function findSuperseded({ transcript, visible }: StrategyInput): Candidate[] {
  const isVisible = new Set(visible)
  const found: Candidate[] = []
  const laterViews = new Map<string, FileView[]>()
  let newestTodo: Call | undefined

  const viewCovering = (call: Call, file: string): Call | undefined => {
    const { from, to } = call.facts.lines ?? WHOLE
    // Calls of one step run side by side, so only a later step is known to come after.
    return laterViews.get(file)?.findLast((view) => {
      const whole = view.from === WHOLE.from && view.to === WHOLE.to
      return view.call.step !== call.step && (whole || (!view.changedBefore && view.from <= from && view.to >= to))
    })?.call
  }

  for (const call of transcript.calls.toReversed()) {
    const { kind, files, lines } = call.facts
    // A call that is cut matters only as a change to a file that a later call shows.
    const matters = isVisible.has(call) || (kind !== "read" && files.some(({ id }) => laterViews.has(id)))
    if (!matters || call.raw.status !== "done") continue
    if (kind === "todo" && !newestTodo) newestTodo = call
    else if (kind === "todo" && newestTodo) found.push(replaced(call, newestTodo))
    if (!isFileCall(call)) continue

    const covering = isVisible.has(call) ? files.map((file) => viewCovering(call, file.id)) : []
    if (covering.length > 0 && covering.every((view) => view !== undefined)) {
      const last = covering.reduce((a, b) => (b.step.position > a.step.position ? b : a))
      found.push(replaced(call, last))
    }
    for (const file of files) {
      const views = laterViews.get(file.id) ?? []
      // A change moves lines, so a later range no longer shows what the same range showed before it.
      if (kind !== "read") for (const view of views) view.changedBefore = true
      const shows = kind === "write" ? WHOLE : lines
      if (shows && isVisible.has(call)) views.push({ call, ...shows, changedBefore: false })
      if (views.length > VIEWS_COMPARED) views.shift()
      laterViews.set(file.id, views)
    }
  }
  return found.filter(({ call }) => call && outweighsMarker(call))
}

const replaced = (call: Call, by: Call): Candidate => ({ step: call.step, call, cause: by.step, by })

export const supersedeWrites: Strategy = {
  title: "Outdated views of a file.",
  description: "Cut a file's earlier reads, writes and edits once a later call shows it whole, and older todo lists.",
  label: "superseded",
  effect: "pointer",
  relation: "outdated by",
  find: findSuperseded,
}
