// The session as it would have gone with no plugin, followed in sizes alone: its prompt, its cache, the host's
// compactions, and which files and outputs the model would still have had in view.
//
// Sizes of messages are our estimates. Prompts are in the provider's own count, which is `scale` times as much.

import { z } from "zod"
import { fingerprint } from "../common/fingerprint.ts"
import { sum } from "../common/numbers.ts"
import { POLICY } from "../policy.ts"
import { type HostTraits, keptWhole } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { CallFacts } from "../transcript/facts.ts"
import type { Usage } from "../transcript/message.ts"
import { CHARS_PER_TOKEN } from "../transcript/tokens.ts"
import { billLike } from "./prices.ts"

/** The last fetch of a file, or of a command's output. */
const fetchedSchema = z.object({
  /** Its `contentKeyOf`. */
  subject: z.number(),
  /** The call that last showed it in the real session. */
  ref: z.string(),
  tokens: z.number(),
  /** The length of the history before the step that fetched it. */
  at: z.number(),
})

export const unprunedRunSchema = z.object({
  /** Its last prompt, and how much of that is in the cache. */
  prompt: z.number(),
  cached: z.number(),
  /** The size that the host takes the context to have, which it holds against the window. */
  measured: z.number(),
  /** The length of the history: now, at the last request, before the last step, and where compactions have cut it. */
  length: z.number(),
  sentUpTo: z.number(),
  lastStepAt: z.number(),
  keptFrom: z.number(),
  /** The size of the history with its results shortened, as a request for a summary has it. */
  shortened: z.number(),
  /** The size of the text that a compaction would keep of this turn. Absent in the first, of which it keeps none. */
  turn: z.number().optional(),
  /** The newest ones, oldest first. */
  views: z.array(fetchedSchema),
})

export type FetchedContent = z.infer<typeof fetchedSchema>
export type UnprunedRun = z.infer<typeof unprunedRunSchema>

/** What the real request shows of the provider and the host. */
export type Conditions = {
  model: Model
  host: HostTraits
  usage: Usage
  scale: number
  caches: boolean
  /** Tokens of the host's system prompt and tools, and of a summary. */
  hostPrompt: number
  summaryTokens: number
  /** Our estimate of the newest calls, for each token that a compaction guesses them to have. It reads their text. */
  density(): number
}

/** Bounds the stored record. A model seldom goes back to what it fetched before that. */
const VIEWS_KEPT = 64

/** What a step that only fetches something again is billed for writing. */
export const FETCH_OUTPUT = { output: POLICY.baseline.refetchOutputTokens, reasoning: 0 }

/** Identifies what a call fetched. It is equal for the calls on one file, and for calls that repeat one another. */
export const contentKeyOf = ({ kind, files: [file], request }: CallFacts): number =>
  file && (kind === "read" || kind === "write" || kind === "edit") ? fingerprint(file.id) : request

/** The tokens that go from some calls when each result is cut to `chars` characters. */
export const tokensOver = (chars: number, calls: readonly Pick<CallFacts, "resultTokens">[]): number =>
  sum(calls.map(({ resultTokens }) => Math.max(0, resultTokens - chars / CHARS_PER_TOKEN)))

/** Adds a message of `tokens`, of which `calls` are a part. The host has `guessed` the size of what no model wrote. */
export function append(
  run: UnprunedRun,
  { compaction }: HostTraits,
  tokens: number,
  calls: readonly Pick<CallFacts, "resultTokens">[],
  guessed: number,
): UnprunedRun {
  // Dense text, such as a log, has more tokens in the characters that are kept.
  const density = Math.max(1, sum(calls.map(({ resultTokens }) => resultTokens)) / Math.max(1, guessed))
  const shortenedTo = (chars: number): number => tokens - tokensOver(density * chars, calls)
  return {
    ...run,
    measured: run.measured + (compaction.ahead ? guessed : 0),
    length: run.length + tokens,
    shortened: run.shortened + shortenedTo(compaction.resultChars),
    turn: run.turn === undefined ? undefined : run.turn + shortenedTo(compaction.keeps.resultChars ?? 0),
  }
}

export function withViews(run: UnprunedRun, views: readonly FetchedContent[]): UnprunedRun {
  const others = run.views.filter((old) => !views.some(({ subject }) => subject === old.subject))
  return { ...run, views: [...others, ...views].slice(-VIEWS_KEPT) }
}

const nextPrompt = (run: UnprunedRun, { scale }: Conditions): number =>
  Math.max(1, Math.round(run.prompt + scale * (run.length - run.sentUpTo)))

const cacheRead = ({ cached }: UnprunedRun, { caches, usage }: Conditions): number =>
  caches ? cached : Math.min(cached, usage.cacheRead)

export function isFull(run: UnprunedRun, conditions: Conditions): boolean {
  const { model } = conditions
  return model.usable > 0 && (run.measured >= model.usable || nextPrompt(run, conditions) > model.window)
}

/** A run after some more requests, with the bill of each. */
export type Progress = { run: UnprunedRun; steps: Usage[]; summaries: Usage[] }

function send({ run, steps, summaries }: Progress, conditions: Conditions, reply: Usage): Progress {
  const prompt = nextPrompt(run, conditions)
  return {
    run: {
      ...run,
      prompt,
      measured: prompt + reply.output + reply.reasoning,
      cached: prompt,
      sentUpTo: run.length,
    },
    steps: [...steps, billLike(reply, prompt, cacheRead(run, conditions))],
    summaries,
  }
}

function fetchAgain(progress: Progress, conditions: Conditions, lost: readonly FetchedContent[]): Progress {
  if (lost.length === 0) return progress
  const { run, ...bills } = send(progress, conditions, { ...conditions.usage, ...FETCH_OUTPUT })
  const results = lost.map(({ tokens }) => ({ resultTokens: tokens }))
  const tokens = sum(lost.map((view) => view.tokens))
  const grown = append(run, conditions.host, tokens, results, tokens)
  const views = lost.map((view) => ({ ...view, at: run.length }))
  return { ...bills, run: withViews({ ...grown, lastStepAt: run.length }, views) }
}

/** Where the newest steps that fit in `room` begin. No step is kept in part. */
function startOfKept({ length, lastStepAt, keptFrom, views }: UnprunedRun, room: number): number {
  const earliest = Math.max(keptFrom, length - room)
  if (earliest > lastStepAt) return length
  const split = views.filter(({ at }) => at < earliest).map(({ at, tokens }) => at + tokens)
  return Math.min(lastStepAt, Math.max(earliest, ...split))
}

function compact({ run, steps, summaries }: Progress, conditions: Conditions): Progress {
  const { model, host, usage, scale, hostPrompt, summaryTokens } = conditions
  const keptFrom = startOfKept(run, conditions.density() * keptWhole(host, model.usable))
  const whole = run.length - keptFrom
  const text = host.compaction.keeps.resultChars ? (run.turn ?? 0) : 0
  const next = nextPrompt(run, conditions)
  const shortenedShare = Math.min(1, (scale * run.shortened) / Math.max(1, next - hostPrompt))
  const reply = { ...usage, output: summaryTokens, reasoning: 0 }
  // Far past the usable window there is no room left to continue the prompt.
  const continues = host.compaction.ahead && next < (model.usable + model.window) / 2
  const summary = continues
    ? billLike(reply, next, cacheRead(run, conditions))
    : billLike(reply, Math.max(0, Math.round(scale * (run.shortened - shortenedShare * whole))), 0)
  return {
    run: {
      ...run,
      prompt: hostPrompt + summaryTokens + scale * (whole + text),
      cached: hostPrompt,
      measured: 0,
      sentUpTo: run.length,
      keptFrom,
      shortened: shortenedShare * whole + text,
      turn: run.turn === undefined ? undefined : 0,
    },
    steps,
    summaries: [...summaries, summary],
  }
}

/** Has the host compact if the window is full. The model then fetches again the results that it never got to see. */
function makeRoom(progress: Progress, conditions: Conditions): Progress {
  if (!isFull(progress.run, conditions)) return progress
  const compacted = compact(progress, conditions)
  const { views, lastStepAt, keptFrom } = compacted.run
  const unseen = views.filter(({ at }) => at === lastStepAt && at < keptFrom)
  return fetchAgain(compacted, conditions, unseen)
}

/**
 * The requests that stand for a real one. The model first fetches again whichever of the `needed` subjects a compaction
 * has taken, and then gives the real reply, unless that is one which it `skips`.
 */
export function advance(run: UnprunedRun, conditions: Conditions, needed: readonly number[], skips: boolean): Progress {
  const lostIn = ({ views, keptFrom }: UnprunedRun): FetchedContent[] =>
    views.filter(({ subject, at }) => at < keptFrom && needed.includes(subject))
  let progress: Progress = { run, steps: [], summaries: [] }
  if (skips && lostIn(run).length === 0) return progress
  progress = makeRoom(progress, conditions)
  const lost = lostIn(progress.run)
  progress = fetchAgain(progress, conditions, lost)
  if (skips) return progress
  if (lost.length > 0) progress = makeRoom(progress, conditions)
  return send(progress, conditions, conditions.usage)
}
