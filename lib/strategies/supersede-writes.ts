// A later view of a file replaces the earlier reads, writes and edits that it covers; a todo list replaces older ones.

import { POLICY } from "../policy.ts"
import type { CallFacts } from "../transcript/facts.ts"
import { isWholeFile, lineNumberOf, WHOLE_FILE, withoutLineNumber } from "../transcript/file-text.ts"
import { type Call, contentOf, isFileCall, replyAfter, type Step } from "../transcript/transcript.ts"
import { type Candidate, outweighsMarker, type Strategy, type StrategyInput } from "./strategy.ts"

/** Bounds the comparisons for a file that is read in very many pieces. */
const VIEWS_COMPARED = 32

type FileView = { call: Call; from: number; to: number; changedBefore: boolean }

const linesOf = (call: Call): string[] =>
  contentOf(call)
    .split("\n")
    .flatMap((line) =>
      call.facts.kind !== "read" ? line : lineNumberOf(line) === undefined ? [] : withoutLineNumber(line),
    )
    .map((line) => line.trim())
    .filter(Boolean)

/** The last comparison of each call. Its facts stay the same object while it is unchanged, so they serve as the key. */
const knownShares = new WeakMap<CallFacts, { by: CallFacts; share: number }>()

/** The share of a call's lines that a later view of the file shows too. */
function shareShown(call: Call, by: Call): number {
  const known = knownShares.get(call.facts)
  if (known?.by === by.facts) return known.share
  const [lines, shown] = [linesOf(call), new Set(linesOf(by))]
  const share = lines.filter((line) => shown.has(line)).length / Math.max(1, lines.length)
  knownShares.set(call.facts, { by: by.facts, share })
  return share
}

/**
 * A view goes at once only where the later one shows all of it. Otherwise the model may want both, to compare them or
 * to move what it has just overwritten, and the more they differ the longer it stays.
 */
function outdatedFrom({ transcript, lifetimes }: StrategyInput, call: Call, by: Call): Step | undefined {
  const share = shareShown(call, by)
  if (share === 1) return by.step
  if (share < POLICY.mostlyShown && call.facts.kind !== "edit") return lifetimes.expiryOnceReplaced(call, by)
  const { files, results } = POLICY.freshSteps
  return replyAfter(transcript, by.step, Math.max(results, files - (call.step.age - by.step.age)))
}

function findSuperseded(input: StrategyInput): Candidate[] {
  const { transcript, visible } = input
  const isVisible = new Set(visible)
  const found: Candidate[] = []
  const laterViews = new Map<string, FileView[]>()
  let newestTodo: Call | undefined

  const viewCovering = (call: Call, file: string): Call | undefined => {
    const { from, to } = call.facts.lines ?? WHOLE_FILE
    // Calls of one step run side by side, so only a later step is known to come after.
    return laterViews.get(file)?.findLast((view) => {
      const covers = isWholeFile(view) || (!view.changedBefore && view.from <= from && view.to >= to)
      return covers && view.call.step !== call.step
    })?.call
  }

  for (const call of transcript.calls.toReversed()) {
    const { kind, files, lines } = call.facts
    // A call that is cut matters only as a change to a file that a later call shows.
    const matters = isVisible.has(call) || (kind !== "read" && files.some(({ id }) => laterViews.has(id)))
    if (!matters || call.raw.status !== "done") continue
    if (kind === "todo" && !newestTodo) newestTodo = call
    else if (kind === "todo" && newestTodo)
      found.push({ step: call.step, call, cause: newestTodo.step, by: newestTodo })
    if (!isFileCall(call)) continue

    const covering = isVisible.has(call) ? files.map((file) => viewCovering(call, file.id)) : []
    if (covering.length > 0 && covering.every((view) => view !== undefined)) {
      const by = covering.reduce((a, b) => (b.step.position > a.step.position ? b : a))
      const cause = outdatedFrom(input, call, by)
      if (cause) found.push({ step: call.step, call, cause, by })
    }
    for (const file of files) {
      const views = laterViews.get(file.id) ?? []
      // A change moves lines, so a later range no longer shows what the same range showed before it.
      if (kind !== "read") for (const view of views) view.changedBefore = true
      const shows = kind === "write" ? WHOLE_FILE : lines
      if (shows && isVisible.has(call)) views.push({ call, ...shows, changedBefore: false })
      if (views.length > VIEWS_COMPARED) views.shift()
      laterViews.set(file.id, views)
    }
  }
  return found.filter(({ call }) => call && outweighsMarker(call))
}

export const supersedeWrites: Strategy = {
  title: "Outdated views of a file.",
  description: "Cut a file's earlier reads, writes and edits once a later call shows it whole, and older todo lists.",
  label: "superseded",
  effect: "pointer",
  relation: "outdated by",
  find: findSuperseded,
}
