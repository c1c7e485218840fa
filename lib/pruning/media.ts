// Keeps the images and documents in a request within what the provider takes, by cutting the oldest in batches.

import { POLICY } from "../policy.ts"
import { documentedMediaLimit, type MediaAmount } from "../providers/media.ts"
import { type Model, providerOf } from "../providers/model.ts"
import { type Proposal, removesCall } from "../strategies/table.ts"
import type { Media } from "../transcript/message.ts"
import type { Call, Step, Transcript } from "../transcript/transcript.ts"
import { estimateSavings, type SizedProposal } from "./commit.ts"
import type { Edits } from "./edits.ts"
import type { PruneInput } from "./input.ts"
import { createVeto } from "./protections.ts"

function mediaLimit({ id, lessons }: Model): MediaAmount {
  const { count, bytes } = documentedMediaLimit(providerOf(id))
  return { count: lessons?.mediaCount ?? count, bytes: lessons?.mediaBytes ?? bytes }
}

function add(amount: MediaAmount, media: readonly Media[], sign = 1): void {
  amount.count += sign * media.length
  for (const { url } of media) amount.bytes += sign * url.length
}

function showsMedia({ raw, step }: Call, edits: Edits): boolean {
  if (raw.media.length === 0 || raw.cleared) return false
  const stepEdit = edits[step.position]
  const edit = stepEdit === "drop" ? stepEdit : stepEdit?.calls[step.calls.findIndex((call) => call.raw === raw)]
  return edit !== "drop" && edit?.result === undefined
}

/** The media that a request with these edits carries, the user's included. */
export function mediaIn({ steps, calls }: Transcript, edits: Edits): MediaAmount {
  const amount = { count: 0, bytes: 0 }
  for (const { message } of steps) add(amount, message.media)
  for (const call of calls) if (showsMedia(call, edits)) add(amount, call.raw.media)
  return amount
}

/** Whether the model has fetched again a picture that was cut for the limit, and so needs more than that in view. */
function needsMore({ transcript, state }: PruneInput, shown: readonly Call[]): boolean {
  const cut = transcript.calls.filter(({ facts }) => state.cuts.get(facts.ref)?.reason === "media")
  const urls = new Map(cut.map(({ facts, raw }) => [facts.request, raw.media[0]?.url]))
  const isFetchedAgain = ({ facts, raw }: Call): boolean =>
    facts.kind === "recall" || (facts.kind === "read" && urls.get(facts.request) === raw.media[0]?.url)
  return cut.length > 0 && shown.some(isFetchedAgain)
}

/**
 * What to commit where a request with these edits carries too much media: all that waits, and the oldest pictures until
 * half the limit is left. Undefined where it does not, or where cutting could not bring it within the limit.
 */
export function cutMedia(
  input: PruneInput,
  waiting: readonly SizedProposal[],
  edits: Edits,
): SizedProposal[] | undefined {
  const { transcript, model } = input
  const limit = mediaLimit(model)
  const left = mediaIn(transcript, edits)
  const exceeds = (share: number): boolean => left.count > share * limit.count || left.bytes > share * limit.bytes
  if (!exceeds(1)) return undefined
  const shown = transcript.calls.filter((call) => showsMedia(call, edits))
  // A limit that no refusal has confirmed is not worth making the model fetch the same pictures round and round.
  if (!model.lessons?.mediaCount && !model.lessons?.mediaBytes && needsMore(input, shown)) return undefined

  const going = new Set(waiting.filter(removesCall).map(({ call }) => call))
  for (const call of shown) if (going.has(call)) add(left, call.raw.media, -1)
  const veto = createVeto(input)
  const cause = transcript.steps.at(-1) as Step
  const oldest: Proposal[] = []
  for (const call of shown) {
    if (!exceeds(POLICY.mediaTarget)) break
    const proposal: Proposal = { step: call.step, call, reason: "media", cause }
    if (going.has(call) || veto(proposal)) continue
    oldest.push(proposal)
    add(left, call.raw.media, -1)
  }
  if (exceeds(1)) return undefined
  return estimateSavings(input, [...waiting, ...oldest]).sort((a, b) => a.step.position - b.step.position)
}
