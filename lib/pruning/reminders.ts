// The reminder to compress. The model gets one only when the strategies are not enough, and less often each time.

import { promptSize } from "../billing/calibration.ts"
import { oneLine } from "../common/escape.ts"
import { contextLimit } from "../config/resolve.ts"
import { POLICY } from "../policy.ts"
import { numberOf, parseReference } from "../transcript/reference.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { type Call, callsAt } from "../transcript/transcript.ts"
import { tokensOf } from "./commit.ts"
import { subjectOf } from "./digests/subject.ts"
import { markerOpening } from "./digests/wording.ts"
import { isManual, type PruneInput, whyPaused } from "./input.ts"
import { createVeto } from "./protections.ts"
import type { Reminder } from "./state.ts"

/** The largest calls that the model may name, in order. */
export function prunableCalls(input: PruneInput): Call[] {
  const veto = createVeto(input)
  return input.transcript.calls
    .filter((call) => !input.state.cuts.has(call.facts.ref) && !veto({ step: call.step, call, reason: "discard" }))
    .sort((a, b) => b.facts.tokens - a.facts.tokens)
    .slice(0, POLICY.compress.listedCalls)
    .sort((a, b) => a.step.position - b.step.position)
}

/** `tokens` is our estimate of the messages once everything that waits has been cut. */
export function dueReminder(input: PruneInput, tokens: number): Reminder | undefined {
  const { transcript, state, settings, model, canCall, billing } = input
  const limit = contextLimit(settings, model.id, model.window)
  if (promptSize(billing, tokens) <= limit || !canCall.compress || !settings.compress.reminders) return undefined
  if (isManual(input) || whyPaused(input)) return undefined
  // Only a result that has never been sent can take a reminder without breaking the cache.
  const newest = transcript.steps.at(-1)?.calls.at(-1)
  if (!newest || newest.raw.status === "running") return undefined

  const fresh = transcript.steps.findLast(
    (step) => step.message.author === "summary" || step.calls.some((call) => call.facts.kind === "summary"),
  )
  const ignored = state.reminders
    .flatMap(({ ref }) => transcript.byNumber.get(numberOf(ref)) ?? [])
    .filter((step) => step.number > (fresh?.number ?? 0))
  const since = ignored.at(-1) ?? fresh
  const steps = transcript.replies.filter((step) => step.number > (since?.number ?? 0)).length
  if (ignored.length >= POLICY.compress.ignoredReminders) return undefined
  if (since && steps < settings.compress.nudgeFrequency * 2 ** Math.max(0, ignored.length - 1)) return undefined

  const calls = prunableCalls(input)
  const prunable = billing.scale * tokensOf(calls.map((call) => call.facts))
  if (prunable < POLICY.compress.leastPrunable * limit) return undefined
  return { ref: newest.facts.ref, lists: calls.map((call) => call.facts.ref) }
}

const reminderTo = (tool: string): string =>
  `The context is large. If some of the work below is finished, call ${tool} on it; otherwise carry on as you were.`

export const listedCall = (call: Call): string =>
  `#${call.facts.ref} ${oneLine(call.raw.tool)} ${subjectOf(call)} (${call.facts.tokens} tokens)`

export function reminderText(
  { transcript, settings, otherTools }: Pick<PruneInput, "transcript" | "settings" | "otherTools">,
  { ref, lists }: Reminder,
): string {
  const calls = lists.flatMap((listed) => {
    const reference = parseReference(listed)
    return reference ? callsAt(transcript, reference) : []
  })
  const heading = `${markerOpening(transcript.tag)}${ref}: a note from the pruning plugin, not part of this result]`
  return [
    heading,
    settings.prompts.reminder ?? reminderTo(nameInForce("compress", otherTools)),
    ...calls.map(listedCall),
  ].join("\n")
}
