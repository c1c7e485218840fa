// Compares each request with the usage that the provider reports for it. That calibrates our estimates of size,
// shows how the provider caches, and feeds the ledger.

import { z } from "zod"
import { POLICY } from "../policy.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import { type Model, modelSchema } from "../providers/model.ts"
import type { CutsMade } from "../strategies/refetches.ts"
import { promptTokens } from "../transcript/message.ts"
import { hasSwitchedTo, type Step, type Transcript } from "../transcript/transcript.ts"
import { baselineSchema, estimateUnpruned, type SentRequest, sentRequestSchema, unprunedTokens } from "./baseline.ts"
import {
  cacheLifetime,
  cacheRecordSchema,
  hasCache,
  NO_CACHE_RECORD,
  observeCache,
  observePartialRead,
} from "./cache.ts"
import { calibrate, calibrationSchema, firstCalibration } from "./calibration.ts"
import { addRequest, EMPTY_LEDGER, ledgerSchema, totalCost } from "./ledger.ts"
import { billLike, isPriced, ratesAt } from "./prices.ts"

/** Which of our tools the agent in charge may call. */
const canCallSchema = z.object({ recall: z.boolean(), compress: z.boolean() })

export type CanCall = z.infer<typeof canCallSchema>

/** What is known of a request before anything is cut from it. */
export type RequestFacts = {
  transcript: Transcript
  model: Model
  host: HostTraits
  agent: string
  canCall: CanCall
  /** Tokens of our system note and tool definitions. */
  ownTokens: number
  /** Milliseconds since the epoch. */
  now: number
}

/** What is needed to interpret the usage on a reply: the history, the host and the cuts in force. */
type UsageContext = Pick<RequestFacts, "transcript" | "host"> & { state: CutsMade }

export const billingSchema = z.object({
  /** Of the last request. */
  model: modelSchema.optional(),
  agent: z.string().optional(),
  canCall: canCallSchema.optional(),
  /** A hash of its settings, which tells when the cuts must be checked against new ones. */
  settings: z.number().optional(),
  ...calibrationSchema.shape,
  cache: cacheRecordSchema,
  /** The last request, until its usage is in. */
  pending: sentRequestSchema.optional(),
  /** The last request whose usage is in. */
  billed: sentRequestSchema
    .extend({
      prompt: z.number(),
      /** When a request beside the conversation, such as a keep-alive, last read its cache. */
      refreshed: z.number().optional(),
    })
    .optional(),
  /** The run with no plugin, as of that request's reply. */
  baseline: baselineSchema.optional(),
  /** What the schedule may put at risk: the saving so far, in tokens of plain input. The ledger only reports. */
  balance: z.number(),
  ledger: ledgerSchema,
})

export type BillingState = z.infer<typeof billingSchema>

export const NO_BILLING: BillingState = {
  scale: 1,
  scaleWeight: POLICY.learning.priorTokens,
  overhead: 0,
  cache: NO_CACHE_RECORD,
  balance: 0,
  ledger: EMPTY_LEDGER,
}

/** `cold` where this request cannot read the last one's cache; `none` where the provider has no cache. */
export function cacheStatus(billing: BillingState, { model, transcript, now }: RequestFacts): "warm" | "cold" | "none" {
  if (!hasCache(model, billing.cache)) return "none"
  const reply = transcript.replies.at(-1)
  if (!reply || hasSwitchedTo(transcript, model.id)) return "cold"
  if (transcript.steps.some((step) => step.message.author === "summary" && step.message.time > reply.message.time)) {
    return "cold"
  }
  // A request that was aborted or failed has still refreshed the cache.
  const { pending, billed } = billing
  const last = Math.max(reply.message.time, pending?.time ?? 0, billed?.refreshed ?? billed?.time ?? 0)
  return now - last > cacheLifetime(model, billing.cache) ? "cold" : "warm"
}

/** Notes a request that is about to go out. */
export function recordRequest(
  billing: BillingState,
  request: RequestFacts,
  { sent, rewrites, unchanged }: Pick<SentRequest, "sent" | "rewrites" | "unchanged">,
): BillingState {
  const { transcript, model, agent, canCall, ownTokens, now } = request
  const newestTime = transcript.steps.reduce((time, step) => Math.max(time, step.message.time), 0)
  const pending: SentRequest = {
    time: now,
    newestTime,
    repliesThen: transcript.replies.filter((step) => step.message.time === newestTime).length,
    sent,
    unpruned: unprunedTokens(transcript),
    added: ownTokens,
    // A rewrite whose request got no usage is paid for by this one.
    rewrites: rewrites || billing.pending?.rewrites === true,
    cold: cacheStatus(billing, request) === "cold",
    unchanged: billing.pending?.rewrites ? Math.min(unchanged, billing.pending.unchanged) : unchanged,
  }
  return { ...billing, model, agent, canCall, pending }
}

/** Notes a request that repeats the last one and adds to it, and so keeps its cache warm. */
export function recordAside(last: BillingState, request: RequestFacts & UsageContext): BillingState {
  const { model, now } = request
  const billing = recordReply(last, request)
  const { billed } = billing
  return billed && billing.model?.id === model.id ? { ...billing, billed: { ...billed, refreshed: now } } : billing
}

/** Takes in the last request's usage, and readies the state for the model of the next. */
export function recordUsage(last: BillingState, request: RequestFacts & UsageContext): BillingState {
  const { model, host } = request
  const billing = recordReply(last, request)
  if (billing.model?.id === model.id) return billing
  // What was learnt of one model says nothing of another.
  return { ...billing, ...firstCalibration(model, host), cache: NO_CACHE_RECORD, pending: undefined, billed: undefined }
}

/** Takes in the last request's usage, if its reply is in the transcript. Otherwise returns the state as it is. */
export function recordReply(billing: BillingState, { transcript, host, state }: UsageContext): BillingState {
  const { pending: request, billed: before, model } = billing
  if (!request || !model) return billing
  const reply = transcript.replies.filter((step) => step.message.time >= request.newestTime)[request.repliesThen]
  const usage = reply?.message.usage
  // A single figure that is not a number would spoil every sum from here on.
  if (!reply || !usage || !Object.values(usage).every(Number.isFinite)) return billing

  const prompt = promptTokens(usage)
  // Only a request that extended the one before shows how the provider counts and caches.
  const extended = before && !request.rewrites && request.sent >= before.sent ? before : undefined
  const { scale, scaleWeight } = extended
    ? calibrate(billing, request.sent - extended.sent, prompt - extended.prompt)
    : billing
  const pause = before ? request.time - (before.refreshed ?? before.time) : 0
  const { cacheRead: read, cacheWrite: written } = usage
  let { cache } = billing
  if (extended) cache = observeCache(cache, { pause, reusable: extended.prompt, read, written })
  else if (request.rewrites && read > 0) cache = observePartialRead(cache, pause)

  const summary = before && summaryBetween(transcript, before, request)
  // A cache that was taken for cold and then read must not make the rewrite look free.
  const expired = summary ? pause > cacheLifetime(model, cache) : request.cold && read === 0
  const overhead = prompt - scale * request.sent
  // A server with no price reuses its prefix, whether or not it says so.
  const isSilent = !isPriced(model) && cache.hits + read + written === 0
  const reusable = extended?.prompt ?? overhead + (request.rewrites && !summary ? scale * request.unchanged : 0)
  const bill = isSilent && before && !expired ? billLike(usage, prompt, reusable) : usage

  const unpruned = estimateUnpruned({
    model,
    host,
    transcript,
    state,
    request,
    reply,
    scale,
    summary,
    expired,
    usage: bill,
    before: before && billing.baseline && { ...before, baseline: billing.baseline },
    caches: isSilent || cache.hits > 0,
  })
  const summaries = summary?.message.usage ? [summary.message.usage] : []
  const recalls = reply.facts.calls.filter((call) => call.kind === "recall").length
  // The price of a summary that was never written is a guess. So avoiding one adds nothing to the balance.
  const savedOnSummaries = Math.min(0, totalCost(model, unpruned.summaries) - totalCost(model, summaries))
  const saved = totalCost(model, unpruned.steps) - totalCost(model, [bill]) + savedOnSummaries
  return {
    ...billing,
    scale,
    scaleWeight,
    overhead,
    cache,
    pending: undefined,
    billed: { ...request, prompt },
    baseline: unpruned.baseline,
    balance: billing.balance + saved / ratesAt(model, 0).input,
    ledger: addRequest(billing.ledger, { model, time: request.time, usage: bill, summaries, recalls }, unpruned),
  }
}

const summaryBetween = ({ steps }: Transcript, before: SentRequest, request: SentRequest): Step | undefined =>
  steps.find(({ message: { author, time } }) => author === "summary" && time > before.time && time <= request.time)
