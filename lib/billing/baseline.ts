// Works out what would have been billed with no plugin in place of each real request: the baseline for every figure
// of savings.
//
// The run with no plugin gets the real messages, whole, less the calls that it would have had no need of: those to our
// tools, and those that fetched again what only the real session had lost. It keeps its cache unless the real request
// shows that the provider had dropped it, and it is compacted when its own window is full.

import { z } from "zod"
import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { CallFacts } from "../transcript/facts.ts"
import { promptTokens, type Usage } from "../transcript/message.ts"
import { CHARS_PER_TOKEN, MEDIA_TOKENS } from "../transcript/tokens.ts"
import { type Call, isPrompt, type Step, type Transcript } from "../transcript/transcript.ts"
import { billLike } from "./prices.ts"
import { isOurCall, onlyCallsOurTools, type Reply, readReply } from "./reply.ts"
import {
  advance,
  append,
  type Conditions,
  contentKeyOf,
  type FetchedContent,
  isFull,
  type UnprunedRun,
  unprunedRunSchema,
  withViews,
} from "./unpruned-run.ts"

export const sentRequestSchema = z.object({
  time: z.number(),
  /**
   * The time of its newest message, and how many of its replies had that time. Together they identify its own reply.
   */
  newestTime: z.number(),
  repliesThen: z.number(),
  /** Our estimates of the messages as sent, and as they would be with no plugin. */
  sent: z.number(),
  unpruned: z.number(),
  /** Our system note and tool definitions. */
  added: z.number(),
  /** Whether it edited the request before, and whether the cache was taken to have expired. */
  rewrites: z.boolean(),
  cold: z.boolean(),
  /** Our estimate of the messages before the first that it edited. */
  unchanged: z.number().default(0),
})

export const baselineSchema = z.object({
  run: unprunedRunSchema,
  /** The number of the last reply that the run has taken in, and the size of the real context with that reply. */
  newest: z.number(),
  filled: z.number(),
  /** The size of that reply, if it was taken in whole while a call of it was still running. */
  unfinished: z.number().optional(),
  /** The number and the size of the last summary in the real session. */
  summary: z.object({ number: z.number(), tokens: z.number() }).optional(),
})

export type SentRequest = z.infer<typeof sentRequestSchema>
type Baseline = z.infer<typeof baselineSchema>

/** The request before, and the baseline as of its reply. */
type PreviousRequest = SentRequest & { prompt: number; baseline: Baseline }

type RealRequest = Reply & {
  model: Model
  host: HostTraits
  request: SentRequest
  usage: Usage
  scale: number
  before: PreviousRequest | undefined
  /** The summary that the host wrote between the two. */
  summary: Step | undefined
  /** Whether the provider caches, and whether the pause before the request was too long for its cache. */
  caches: boolean
  expired: boolean
}

/** The bills of the requests that would have been made, and what the reply shows of the harm done by cuts. */
export type UnprunedEstimate = {
  baseline: Baseline
  steps: Usage[]
  summaries: Usage[]
  rereads: number
  failedEdits: number
}

const FETCHING_KINDS: readonly CallFacts["kind"][] = ["read", "write", "shell", "list", "other"]

/** Our estimate of a request's messages with no plugin. */
export function unprunedTokens({ steps }: Transcript): number {
  let tokens = 0
  for (const step of steps) {
    if (onlyCallsOurTools(step)) continue
    tokens += step.facts.tokens
    for (const call of step.facts.calls) if (isOurCall(call)) tokens -= call.tokens
  }
  return tokens
}

/** The size of some results as the host estimates it, by their characters. */
const guessedTokens = (calls: readonly Call[]): number =>
  sum(calls.map(({ raw }) => raw.result.length / CHARS_PER_TOKEN + raw.media.length * MEDIA_TOKENS))

/** To choose the steps that a compaction keeps, the host measures them as JSON, with its escapes and wrapping. */
function densityOf({ calls }: Transcript, { compaction }: HostTraits): number {
  const newest = calls.slice(-POLICY.baseline.densityCalls)
  const beyondResult = ({ raw, facts }: Call): number =>
    compaction.callTokens + facts.argsTokens + (JSON.stringify(raw.result).length - raw.result.length) / CHARS_PER_TOKEN
  const guessed = guessedTokens(newest) + sum(newest.map(beyondResult))
  return sum(newest.map(({ facts }) => facts.tokens)) / Math.max(1, guessed)
}

/**
 * A run that starts from the real request. A history too long for the window is taken to be half-way to a compaction.
 */
function startRun({ request, usage, scale }: RealRequest, { model, hostPrompt }: Conditions): UnprunedRun {
  const whole = hostPrompt + scale * request.unpruned
  const outgrown = model.usable > 0 && whole > Math.max(model.window, promptTokens(usage))
  const prompt = outgrown ? (hostPrompt + model.usable) / 2 : whole
  // Where its steps lie is not known, so half of its history is taken to be long results.
  const shortened = Math.max(0, prompt - hostPrompt) / scale / 2
  const positions = { length: 0, sentUpTo: 0, lastStepAt: 0, keptFrom: 0 }
  return { ...positions, prompt, measured: 0, cached: usage.cacheRead, shortened, views: [] }
}

/**
 * The run as it stood, with the messages that have come since and what the real request shows of sizes and the cache.
 */
function resumeRun(real: RealRequest, before: PreviousRequest): UnprunedRun {
  const { host, transcript, request, reply, usage, scale, summary, expired } = real
  const { newest, unfinished } = before.baseline
  const late = unfinished === undefined ? 0 : (transcript.byNumber.get(newest)?.facts.tokens ?? unfinished) - unfinished
  let run = append(before.baseline.run, host, late, [{ resultTokens: late }], late)
  let first = reply.position
  while (first > 0 && (transcript.steps[first - 1] as Step).number > newest) first--
  for (const step of transcript.steps.slice(first, reply.position)) {
    if (step.message.author === "summary") continue
    run = append(
      isPrompt(step) ? { ...run, turn: 0 } : run,
      host,
      step.facts.tokens,
      step.facts.calls,
      step.facts.tokens,
    )
  }
  // A rewrite or a compaction hides whether the cache was still there.
  if (request.rewrites || summary) return expired ? { ...run, cached: Math.min(run.cached, usage.cacheRead) } : run

  const unforeseen = promptTokens(usage) - before.prompt - scale * (request.sent - before.sent)
  const missed = Math.max(0, before.prompt - usage.cacheRead)
  const cached = missed <= before.prompt / 2 ? run.cached - missed : usage.cacheRead
  return { ...run, sentUpTo: run.sentUpTo - unforeseen / scale, cached }
}

/**
 * Adds a reply to the run's history, without its `needless` calls. The run keeps its earlier copy of what those
 * fetched.
 */
function appendReply(run: UnprunedRun, { host, reply }: RealRequest, needless: readonly Call[]): UnprunedRun {
  const views = reply.calls.flatMap((call): FetchedContent[] => {
    const { kind, ref, tokens } = call.facts
    if (!FETCHING_KINDS.includes(kind)) return []
    const subject = contentKeyOf(call.facts)
    if (!needless.includes(call)) return [{ subject, ref, tokens, at: run.length }]
    return run.views.filter((view) => view.subject === subject).map((view) => ({ ...view, ref }))
  })
  if (isSkipped(reply, needless)) return withViews(run, views)
  const kept = reply.calls.filter((call) => !needless.includes(call))
  const tokens = reply.facts.tokens - sum(needless.map(({ facts }) => facts.tokens))
  const keptFacts = kept.map(({ facts }) => facts)
  return withViews({ ...append(run, host, tokens, keptFacts, guessedTokens(kept)), lastStepAt: run.length }, views)
}

const isSkipped = ({ calls }: Step, needless: readonly Call[]): boolean =>
  needless.length > 0 && needless.length === calls.length

/**
 * The run as it stands before the request. A real compaction happens in both runs if the user asked for it or both
 * windows were full, and then the run starts anew from what that left. So it does after an undo.
 */
function runBefore(real: RealRequest, conditions: Conditions): { run: UnprunedRun; summaries: Usage[] } {
  const { model, request, before, summary } = real
  if (!before || (!summary && request.unpruned < before.unpruned)) {
    return { run: startRun(real, conditions), summaries: [] }
  }
  const run = resumeRun(real, before)
  const wasAskedFor = model.usable === 0 || before.baseline.filled < POLICY.baseline.fullShare * model.usable
  if (!summary || !(wasAskedFor || isFull(run, conditions))) return { run, summaries: [] }

  const { usage } = summary.message
  const growth = run.prompt / Math.max(1, before.prompt)
  return {
    run: { ...startRun(real, conditions), turn: run.turn === undefined ? undefined : 0 },
    summaries: usage ? [billLike(usage, Math.round(growth * promptTokens(usage)), growth * usage.cacheRead)] : [],
  }
}

export function estimateUnpruned(real: RealRequest): UnprunedEstimate {
  const { model, host, transcript, request, reply, usage, scale, before, caches } = real
  const summary = real.summary
    ? { number: real.summary.number, tokens: real.summary.message.usage?.output ?? real.summary.facts.textTokens }
    : before?.baseline.summary
  const conditions: Conditions = {
    model,
    host,
    usage,
    scale,
    caches,
    hostPrompt: promptTokens(usage) - scale * (request.sent + request.added),
    summaryTokens: summary?.tokens ?? host.compaction.summaryTokens,
    density: () => densityOf(transcript, host),
  }
  const start = runBefore(real, conditions)
  const { needless, needed, ...harm } = readReply(real, start.run.views, summary?.number ?? 0)
  const { run, steps, summaries } = advance(start.run, conditions, needed, isSkipped(reply, needless))
  const filled = promptTokens(usage) + scale * reply.facts.tokens
  const isRunning = needless.length === 0 && reply.calls.some(({ raw }) => raw.status === "running")
  const unfinished = isRunning ? reply.facts.tokens : undefined
  return {
    ...harm,
    steps,
    summaries: [...start.summaries, ...summaries],
    baseline: { run: appendReply(run, real, needless), newest: reply.number, filled, unfinished, summary },
  }
}
