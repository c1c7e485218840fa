// Finds what the plugin caused in a reply: calls that only a cut or a compaction made necessary, and edits that failed
// after a cut.

import { type CutsMade, refetchesIn } from "../strategies/refetches.ts"
import { removesCall } from "../strategies/table.ts"
import { valueText } from "../transcript/args.ts"
import type { CallFacts } from "../transcript/facts.ts"
import { numberOf, parseReference } from "../transcript/reference.ts"
import { type Call, callOf, callsAt, type Step, type Transcript } from "../transcript/transcript.ts"
import { contentKeyOf, type FetchedContent } from "./unpruned-run.ts"

export type Reply = { transcript: Transcript; state: CutsMade; reply: Step }

export type ReplyFindings = {
  /** The calls to our tools, and those that fetched again what the real session had lost. */
  needless: Call[]
  /** The content keys of the files and outputs that the model must have had in view for this reply. */
  needed: number[]
  rereads: number
  failedEdits: number
}

export const isOurCall = ({ kind }: CallFacts): boolean => kind === "recall" || kind === "summary"

export const onlyCallsOurTools = (step: Step): boolean => step.calls.length > 0 && step.facts.calls.every(isOurCall)

/** The calls whose content a call asks for: those that a `recall` names, or else itself. */
function askedFor(call: Call, transcript: Transcript): readonly Call[] {
  if (call.facts.kind !== "recall") return [call]
  const reference = parseReference(valueText(call.raw.args.ref ?? ""))
  return reference ? callsAt(transcript, reference) : []
}

/** `views` are the fetches before the reply. Those before the message `summarisedAt` went in a real compaction. */
export function readReply(input: Reply, views: readonly FetchedContent[], summarisedAt: number): ReplyFindings {
  const { transcript, state, reply } = input
  const lastShown = ({ facts }: Call): string => {
    const subject = contentKeyOf(facts)
    return views.find((view) => view.subject === subject)?.ref ?? ""
  }
  const wasCut = (call: Call): boolean => removesCall(state.cuts.get(lastShown(call)))
  const wasSummarised = (call: Call): boolean => numberOf(lastShown(call)) < summarisedAt
  const isOnFile = ({ facts }: Call): boolean => facts.files.length > 0
  // A command that now prints something else would have been run again whatever the model could see.
  const tellsNothingNew = (call: Call): boolean => callOf(transcript, lastShown(call))?.raw.result === call.raw.result

  const afterCuts = refetchesIn(input).filter(
    (call) => call.step === reply && (isOnFile(call) || tellsNothingNew(call)),
  )
  const needless = reply.calls.filter(
    (call) => isOurCall(call.facts) || afterCuts.includes(call) || (call.facts.kind === "read" && wasSummarised(call)),
  )
  const edits = reply.calls.filter(({ facts }) => facts.kind === "edit")
  // A model that edits a file which it cannot see would have done so with no plugin too.
  const editsInView = edits.filter((call) => !wasCut(call) && !wasSummarised(call))
  const needed = [...needless, ...editsInView].flatMap((call) => askedFor(call, transcript))
  return {
    needless,
    needed: needed.map(({ facts }) => contentKeyOf(facts)),
    rereads: afterCuts.filter(isOnFile).length,
    failedEdits: edits.filter((call) => call.raw.status === "failed" && wasCut(call)).length,
  }
}
