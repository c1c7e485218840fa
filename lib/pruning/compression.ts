// Reads the model's compress calls. The summary stays in the call's own arguments, where the model wrote it.

import { type Proposal, removesCall } from "../strategies/table.ts"
import { valueText } from "../transcript/args.ts"
import type { Args } from "../transcript/message.ts"
import { selectCalls } from "../transcript/ranges.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { type Call, isCompression, type Step, type Transcript } from "../transcript/transcript.ts"
import { type PruneInput, whyPaused } from "./input.ts"
import { createVeto } from "./protections.ts"
import { isSummarised } from "./state.ts"

export type Compression = { calls: Call[]; summary: string; unknown: string[] }

/** Takes references as a text, a list, or a `from` and a `to`. */
export function readCompression(transcript: Transcript, args: Args): Compression {
  const written = (value: unknown): string =>
    Array.isArray(value) ? value.map((item) => valueText(item ?? "")).join(",") : valueText(value ?? "")
  const range = [written(args.from), written(args.to)].filter(Boolean).join("-")
  const selection = selectCalls(transcript, `${written(args.refs ?? args.ref ?? args.ids)},${range}`)
  return { ...selection, summary: written(args.summary).trim() }
}

/** What a compression would cut: the calls that it names, with the thought of each step that it names whole. */
export function compressionProposals(input: PruneInput, { calls, summary }: Compression, by?: Call): Proposal[] {
  const { transcript, state } = input
  const reason = summary ? "compress" : "discard"
  const cause = by?.step ?? (transcript.steps.at(-1) as Step)
  const veto = createVeto(input)
  const named = new Set(calls)
  const whole = [...new Set(calls.map((call) => call.step))].filter((step) => step.calls.every((own) => named.has(own)))
  // A summary also replaces digest lines. What an earlier summary replaced goes on pointing at that one.
  const open = (ref: string): boolean =>
    summary ? !isSummarised(state.cuts.get(ref)) : !removesCall(state.cuts.get(ref))
  return [
    ...calls
      .filter((call) => open(call.facts.ref))
      .map((call): Proposal => ({ step: call.step, call, reason, cause, by })),
    ...whole.filter((step) => open(step.facts.thoughtRef)).map((step): Proposal => ({ step, reason, cause, by })),
  ].filter((proposal) => !veto(proposal))
}

/**
 * What another pruner had cut, as the session's first commit. Its summaries stay in view in the calls that wrote them,
 * inner ones too, since an outer summary only points to those.
 */
function inheritedProposals(input: PruneInput): Proposal[] {
  const { transcript, state, inherited } = input
  if (!inherited || state.commits > 0) return []
  const summaries = transcript.calls.filter(isCompression)
  const summaryIn = new Map(summaries.map((call) => [call.step.message.id, call]))
  const cause = transcript.replies.at(-1) as Step
  const veto = createVeto(input)
  return transcript.replies
    .flatMap((step): Proposal[] => {
      const calls = step.calls.filter(({ facts }) => facts.kind !== "summary")
      const by = summaryIn.get(inherited.summarisedIn.get(step.message.id ?? "") ?? "")
      if (!by)
        return calls
          .filter(({ raw }) => inherited.calls.has(raw.id))
          .map((call) => ({ step, call, reason: "sweep", cause }))
      return [...calls, undefined].map((call) => ({ step, call, reason: "compress", cause: by.step, by }))
    })
    .filter((proposal) => !veto(proposal))
}

/** What the compress calls of the newest step ask for, or those of a pruner before us. */
export function requestedCompressions(input: PruneInput): Proposal[] {
  if (whyPaused(input, "requested")) return []
  const inherited = inheritedProposals(input)
  if (inherited.length > 0) return inherited
  const tool = nameInForce("compress", input.otherTools)
  return (input.transcript.replies.at(-1)?.calls ?? [])
    .filter((call) => isCompression(call) && call.raw.tool === tool)
    .flatMap((call) => compressionProposals(input, readCompression(input.transcript, call.raw.args), call))
}
