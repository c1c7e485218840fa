// Notices when the model fetches again what was cut: by reading the file, repeating the call, or calling `recall`.

import { type Call, changesFiles, type Transcript } from "../transcript/transcript.ts"
import { outweighsMarker } from "./strategy.ts"

/** For a call whose content was cut, the number of the newest message at that time. Otherwise undefined. */
export type CutAt = (call: Call) => number | undefined

const overlap = ({ facts: { lines: a } }: Call, { facts: { lines: b } }: Call): boolean =>
  !a || !b || (a.from <= b.to && b.from <= a.to)

/** Bounds the comparisons for a file that is read in very many pieces. */
const VIEWS_COMPARED = 16

/** The calls that fetched something again, in order. */
export function findRefetches({ calls }: Transcript, cutAt: CutAt): Call[] {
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
        refetched ||= kind !== "write" && wasGone(views.findLast((view) => overlap(view, call)))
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
