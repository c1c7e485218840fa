// Notices when the model fetches again what was cut: by reading the file, repeating the call, or calling `recall`.

import { linesOverlap } from "../transcript/file-text.ts"
import { type Call, changesFiles, type Transcript } from "../transcript/transcript.ts"
import { outweighsMarker } from "./strategy.ts"
import { type Reason, removesCall } from "./table.ts"

/** A session's cuts by reference, each with the number of the newest message when it was made. */
export type CutsMade = { cuts: ReadonlyMap<string, { reason: Reason; cause: number; madeAt?: number }> }

/** Bounds the comparisons for a file that is read in very many pieces. */
const VIEWS_COMPARED = 16

function findRefetches({ calls }: Transcript, { cuts }: CutsMade): Call[] {
  const cutAt = ({ facts }: Call): number | undefined => {
    const cut = cuts.get(facts.ref)
    return cut && removesCall(cut) ? (cut.madeAt ?? cut.cause) : undefined
  }
  const refetches: Call[] = []
  const viewsByFile = new Map<string, Call[]>()
  const lastByRequest = new Map<number, Call>()
  let lastChange = -1

  for (const call of calls) {
    const { kind, files, request } = call.facts
    const wasGone = (earlier: Call | undefined): earlier is Call =>
      earlier !== undefined && (cutAt(earlier) ?? call.step.number) < call.step.number
    let refetched = kind === "recall"

    if (kind === "read" || kind === "write" || kind === "shell") {
      for (const { id } of files) {
        const views = viewsByFile.get(id) ?? []
        refetched ||= kind !== "write" && wasGone(views.findLast((view) => linesOverlap(view, call)))
        if (views.push(call) > VIEWS_COMPARED) views.shift()
        viewsByFile.set(id, views)
      }
    }
    if (changesFiles(call)) lastChange = call.step.position
    else if (kind === "shell" || kind === "list" || kind === "other") {
      // Running the tests again after a change is new work, unless it tells nothing new.
      const earlier = lastByRequest.get(request)
      refetched ||= wasGone(earlier) && (earlier.step.position > lastChange || earlier.raw.result === call.raw.result)
      lastByRequest.set(request, call)
    }
    // A result of a few words costs nothing to get again, and a model repeats such calls whatever it can see.
    if (refetched && outweighsMarker(call)) refetches.push(call)
  }
  return refetches
}

/** Billing and the strategies both ask at each request, and share one pass over the history. */
const found = new WeakMap<Transcript, CutsMade & { refetches: Call[] }>()

/** The calls with which the model fetched again what a cut had taken from it, in order. */
export function refetchesIn({ transcript, state }: { transcript: Transcript; state: CutsMade }): Call[] {
  if (state.cuts.size === 0) return []
  const known = found.get(transcript)
  const refetches = known?.cuts === state.cuts ? known.refetches : findRefetches(transcript, state)
  found.set(transcript, { cuts: state.cuts, refetches })
  return refetches
}
