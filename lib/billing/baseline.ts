// Works out what a request would have been billed with no plugin: the baseline for every figure of savings.
//
// 1. Size. The unpruned prompt is the real one plus a `gap`. Between commits the gap moves with our estimates. After a
//    commit it is measured, from how far the provider's own count fell.
// 2. Compaction. With no plugin the host would compact whenever that prompt filled the window. So the baseline then
//    pays for a summary, and goes on from the little that a compaction leaves.
// 3. Cache. With no plugin nothing is rewritten, so the baseline reads its last prompt from the cache, unless the real
//    request shows that the cache had expired.

import { z } from "zod"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { CallFacts } from "../transcript/facts.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import { CHARS_PER_TOKEN } from "../transcript/tokens.ts"
import type { Step, Transcript } from "../transcript/transcript.ts"
import { billLike } from "./prices.ts"

export const sentRequestSchema = z.object({
  time: z.number(),
  /** When the newest message was created, and how many replies with that time it had. They find this one's reply. */
  newestTime: z.number(),
  repliesThen: z.number(),
  /** Our estimates of the messages as sent, and as they would be with no plugin. */
  sent: z.number(),
  unpruned: z.number(),
  /** What the host would keep of `unpruned` in a request for a summary. */
  summarised: z.number(),
  /** Our system note and tool definitions. */
  added: z.number(),
  /** Whether it edited the request before, and whether the cache was taken to have expired. */
  rewrites: z.boolean(),
  cold: z.boolean(),
})

export const baselineSchema = z.object({
  /** How much larger than the real prompt the whole unpruned one is. Negative while we only add to it. */
  gap: z.number(),
  /** What the host would have compacted away by now. */
  compacted: z.number(),
  /** The last prompt that the run with no plugin would have sent. */
  prompt: z.number(),
})

export type SentRequest = z.infer<typeof sentRequestSchema>
type Baseline = z.infer<typeof baselineSchema>

type RealRequest = {
  model: Model
  host: HostTraits
  request: SentRequest
  usage: Usage
  scale: number
  before: (SentRequest & { prompt: number; baseline: Baseline }) | undefined
  /** Whether the provider has been seen to cache. */
  caches: boolean
  /** Whether the request's only purpose was to call our tools. */
  extra: boolean
}

export type Unpruned = {
  baseline: Baseline
  /** Undefined where the request would not have been made at all. It includes the summary that `compacts` needs. */
  unprunedUsage: Usage | undefined
  /** Whether the host would have compacted just before it. */
  compacts: boolean
}

const isOurs = ({ kind }: CallFacts): boolean => kind === "recall" || kind === "summary"

export const onlyCallsOurTools = (step: Step): boolean => step.calls.length > 0 && step.facts.calls.every(isOurs)

/** Our estimates of a request's messages with no plugin: as they are sent, and in a request for a summary. */
export function unprunedSizes({ steps }: Transcript, host: HostTraits): Pick<SentRequest, "unpruned" | "summarised"> {
  const keptOfResult = host.compaction.resultChars / CHARS_PER_TOKEN
  let [unpruned, shortened] = [0, 0]
  for (const step of steps) {
    if (onlyCallsOurTools(step)) continue
    unpruned += step.facts.tokens
    for (const call of step.facts.calls) {
      if (isOurs(call)) unpruned -= call.tokens
      else shortened += Math.max(0, call.resultTokens - keptOfResult)
    }
  }
  return { unpruned, summarised: unpruned - shortened }
}

function gapOf({ request, usage, scale, before }: RealRequest): number {
  const estimated = ({ unpruned, sent, added }: SentRequest): number => scale * (unpruned - sent - added)
  if (!before) return estimated(request)
  if (!request.rewrites) return before.baseline.gap + estimated(request) - estimated(before)
  return before.prompt + before.baseline.gap + scale * (request.unpruned - before.unpruned) - promptTokens(usage)
}

/** How much of its last prompt the run with no plugin would have found in the cache. */
function cachedTokens({ request, usage, before, caches }: RealRequest): number {
  if (!before) return usage.cacheRead
  // Our own rewrite hides whether the cache was still there.
  if (request.rewrites) return caches && !request.cold ? before.baseline.prompt : usage.cacheRead
  const missed = before.prompt - usage.cacheRead
  return missed <= before.prompt / 2 ? before.baseline.prompt - missed : usage.cacheRead
}

/**
 * A real compaction. Where the run with no plugin has been charged for one of its own, this is the same one come later,
 * as it is whenever tidying only puts it off. So it is charged no second time.
 */
export const unprunedSummary = (baseline: Baseline, usage: Usage): Unpruned => ({
  baseline,
  unprunedUsage: baseline.compacted > 0 ? undefined : usage,
  compacts: false,
})

/** The request that follows a compaction, with the request for the summary added to its bill. */
function afterCompaction(
  real: RealRequest,
  last: number,
  next: number,
  left: number,
): { prompt: number; billed: Usage } {
  const { request, usage, scale, caches } = real
  const { ahead, summaryTokens } = real.host.compaction
  const hostPrompt = promptTokens(usage) - scale * (request.sent + request.added)
  const prompt = ahead ? Math.min(left, Math.round(hostPrompt + 2 * summaryTokens)) : left
  const cached = caches ? hostPrompt : 0
  const summarised = Math.round(((last - left) * request.summarised) / Math.max(1, request.unpruned))
  const billed = ahead ? billLike(usage, prompt + next, cached + (caches ? last : 0)) : billLike(usage, prompt, cached)
  const input = billed.input + (ahead ? 0 : summarised)
  return { prompt, billed: { ...billed, input, output: billed.output + summaryTokens } }
}

export function estimateUnpruned(real: RealRequest): Unpruned {
  const { model, request, usage, extra } = real
  const { ahead, leaves } = real.host.compaction
  // After an undo or a real compaction, the request before says nothing about this one.
  const before = real.before && request.unpruned >= real.before.unpruned ? real.before : undefined
  const gap = gapOf({ ...real, before })
  if (extra && before) return { baseline: { ...before.baseline, gap }, unprunedUsage: undefined, compacts: false }

  const history = Math.round(promptTokens(usage) + gap)
  const usable = model.usable || Number.POSITIVE_INFINITY
  const left = Math.round(Math.min(leaves.tokens, leaves.share * usable))
  const next = history - (before?.baseline.compacted ?? 0)
  if (before && (ahead ? next : before.baseline.prompt) >= usable) {
    const { prompt, billed } = afterCompaction(real, before.baseline.prompt, next, left)
    return { baseline: { gap, compacted: history - prompt, prompt }, unprunedUsage: billed, compacts: true }
  }

  // A long history that we meet for the first time is taken to be halfway between two compactions.
  const compacted = before?.baseline.compacted ?? (history > usable ? history - Math.round((left + usable) / 2) : 0)
  const prompt = Math.max(1, history - compacted)
  const billed = billLike(usage, prompt, cachedTokens({ ...real, before }))
  return { baseline: { gap, compacted, prompt }, unprunedUsage: extra ? undefined : billed, compacts: false }
}
