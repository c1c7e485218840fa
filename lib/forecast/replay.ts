// Replays a recorded session twice, with no plugin and with it. Both runs get the recorded replies on the recorded
// clock, and the same provider, host and model around them:
//
// - The provider bills each request by what it still has in its cache.
// - The host compacts when the window is full. A recorded compaction that a full window does not explain, such as one
//   that the user asked for, happens in both runs.
// - The model first fetches again whatever its reply needs and the request no longer shows.

import { setImmediate as nextTurn } from "node:timers/promises"
import { NO_BILLING } from "../billing/billing.ts"
import { promptSize } from "../billing/calibration.ts"
import { type Currency, costOf, currencyOf, ratesAt } from "../billing/prices.ts"
import { type Bill, type SimulatedRequest, simulatedProvider } from "../billing/simulated-provider.ts"
import { FETCH_OUTPUT, tokensOver } from "../billing/unpruned-run.ts"
import { sum } from "../common/numbers.ts"
import { prunesSubAgent, settingsFor } from "../config/resolve.ts"
import { promptAfterCompaction } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { Edits } from "../pruning/edits.ts"
import type { SessionRecords } from "../pruning/input.ts"
import { pruneRequest } from "../pruning/prune.ts"
import { UNPRUNED } from "../pruning/state.ts"
import { isForSubAgents, ownPrompt } from "../session/setup.ts"
import { type Message, promptTokens, type Usage } from "../transcript/message.ts"
import type { Step } from "../transcript/transcript.ts"
import { callsToRepeat } from "./refetch.ts"
import {
  NUMBERS_BEFORE,
  type Recording,
  type ReplayMessage,
  replayMessageOf,
  type Script,
  scriptOf,
  transcriptOf,
} from "./script.ts"
import { type Comparison, countUses, emptyTally, type Tally } from "./tally.ts"

export type Replay = Pick<Recording, "title" | "root" | "isSubAgent"> & {
  /** When its first counted request was made. */
  time: number
  models: (Comparison & { model: string; currency: Currency })[]
  /** The size of the request for each recorded reply. */
  contexts: { plain: number[]; pruned: number[] }
}

/** Makes the request for a context: as it is, or as the plugin would edit it. */
type Prepare = (steps: readonly ReplayMessage[], model: Model, time: number) => SimulatedRequest & { edits: Edits }

/** One of the two runs, as far as it has got. */
type Run = {
  script: Script
  prepare: Prepare
  bill: Bill
  context: ReplayMessage[]
  /** The size of the last request, and that of the context as the host measures it against the window. */
  sent: number
  filled: number
  tallies: Map<Model, Tally>
  contexts: number[]
}

type Written = Pick<Usage, "output" | "reasoning">

/** Sizes are estimates, so one that reaches this share of another counts as just as large. */
const TOLERANCE = 0.85

const withNoPlugin: Prepare = (steps, model, time) => {
  return { steps, model, time, edits: [], stepTokens: steps.map(({ facts }) => facts.tokens), ownTokens: 0 }
}

function withPlugin({ root, agent = "", isSubAgent, host, settings: allSettings, toolTokens }: Script): Prepare {
  const permitted = Object.keys(toolTokens).filter((tool) => !isSubAgent || isForSubAgents(tool))
  let records: SessionRecords = { state: UNPRUNED, billing: NO_BILLING }
  return (steps, model, time) => {
    const settings = settingsFor(allSettings, agent, model.id)
    const setup = {
      ...ownPrompt(settings, toolTokens, permitted),
      settings,
      root,
      agent,
      isSubAgent,
      host: host.traits,
    }
    const transcript = transcriptOf(steps)
    const { state, billing, request } = pruneRequest({ ...records, ...setup, transcript, model, now: time })
    records = { state, billing }
    return { ...request, steps, model, time, ownTokens: setup.ownTokens }
  }
}

/** The tally that a request is added to. One from before the session's `countFrom` gets a tally that is thrown away. */
function tallyOf({ script, tallies }: Run, model: Model, time: number): Tally {
  if (time < script.countFrom) return emptyTally()
  const tally = tallies.get(model) ?? emptyTally()
  tallies.set(model, tally)
  return tally
}

/** Bills a request, and adds its reply to the context. */
function answer(
  run: Run,
  request: ReturnType<Prepare>,
  { message, number, facts }: ReplayMessage,
  written: Written,
): Tally {
  const { model, time } = request
  const usage = { ...run.bill(request, message.model === model.id ? message.usage : undefined), ...written }
  const tally = tallyOf(run, model, time)
  run.sent = promptTokens(usage)
  tally.requests++
  tally.sent += run.sent
  tally.uncached += run.sent - usage.cacheRead
  tally.largest = Math.max(tally.largest, run.sent)
  tally.cost += costOf(model, usage)
  countUses(tally, request, run.script.calibration)
  // A new list, since the provider keeps the last request to compare the next one with.
  run.context = [...run.context, { message: { ...message, model: model.id, usage }, number, facts }]
  return tally
}

/** Bills the host's request for a summary, and leaves a context of about `left` tokens. */
function compact(run: Run, model: Model, summary: ReplayMessage, left: number): void {
  const { script, context, sent, filled } = run
  const { scale, overhead } = script.calibration
  const { traits } = script.host
  const { ahead, resultChars } = traits.compaction
  const shortened = sum(context.map(({ facts }) => facts.tokens - tokensOver(resultChars, facts.calls)))
  const flattened = Math.min(model.usable || filled, scale * shortened)
  const prompt = ahead ? { input: Math.max(0, filled - sent), cacheRead: sent } : { input: flattened, cacheRead: 0 }
  const tally = tallyOf(run, model, summary.message.time)
  tally.compactions++
  tally.cost += costOf(model, { ...prompt, cacheWrite: 0, output: scale * summary.facts.tokens, reasoning: 0 })

  let room = ahead ? 0 : (left - overhead) / scale - summary.facts.tokens
  const beforeTail = context.findLastIndex(({ message, facts }) => {
    room -= facts.tokens
    return room < 0 || message.author === "summary"
  })
  run.context = [summary, ...context.slice(beforeTail + 1)]
  run.filled = 0
}

/** Compacts before a reply where the window is full, unless the recording shows that so much did fit. */
function compactIfFull(run: Run, model: Model, { message, number }: Step): void {
  const { traits, describe } = run.script.host
  const { summaryTokens } = traits.compaction
  const didFit = message.model === model.id && message.usage && promptTokens(message.usage) >= TOLERANCE * run.filled
  if (!model.hostCompacts || run.filled < model.usable || didFit) return
  const { directory, time } = message
  const text = "word ".repeat(summaryTokens)
  const summary: Message = { author: "summary", time: time - 1, text, media: [], calls: [], directory }
  const left = promptAfterCompaction(traits, model.usable, run.script.calibration.overhead)
  compact(run, model, replayMessageOf(summary, number - NUMBERS_BEFORE.summary, describe), left)
}

function playReply(run: Run, model: Model, step: Step): void {
  const { calibration, host, borrowings, countFrom } = run.script
  const { message, number, facts } = step
  const { time, usage } = message
  compactIfFull(run, model, step)

  let request = run.prepare(run.context, model, time)
  const repeated = callsToRepeat(borrowings.get(step) ?? new Map(), request.steps, request.edits)
  if (repeated.length > 0) {
    const fetch = { ...message, text: "", reasoning: undefined, calls: repeated }
    answer(run, request, replayMessageOf(fetch, number - NUMBERS_BEFORE.fetch, host.describe), FETCH_OUTPUT).fetches++
    request = run.prepare(run.context, model, time)
  }

  // A reply that was aborted has no record of what it wrote.
  const { output, reasoning } = usage ?? {
    output: facts.textTokens + sum(facts.calls.map((call) => call.argsTokens)),
    reasoning: 0,
  }
  const tally = answer(run, request, step, { output, reasoning })
  tally.replyCost += (output + reasoning) * ratesAt(model, run.sent).output
  if (time >= countFrom) run.contexts.push(run.sent)
  run.filled = run.sent + (host.traits.compaction.ahead ? calibration.scale * facts.tokens : output + reasoning)
}

/** The size of the first request after a recorded compaction. */
function leftBy({ recorded, calibration }: Script, summary: Step): number {
  const next = recorded.replies.find(({ position, message }) => position > summary.position && message.usage)
  return next?.message.usage ? promptTokens(next.message.usage) : promptSize(calibration, summary.facts.tokens)
}

async function play(script: Script, prepare: Prepare): Promise<Run> {
  const { recorded, calibration, steps, models } = script
  const bill = simulatedProvider(recorded, calibration)
  const run: Run = { script, prepare, bill, context: [], sent: 0, filled: 0, tallies: new Map(), contexts: [] }
  let model: Model | undefined
  /** The size of the context in the recording, had nothing been pruned from it. */
  let recordedSize = calibration.overhead
  for (const step of steps) {
    const { message, facts } = step
    if (message.author === "summary" && model) {
      const wasFull = model.hostCompacts && recordedSize >= TOLERANCE * model.usable
      const hasRoom = run.filled < TOLERANCE * Math.min(recordedSize, model.usable)
      recordedSize = leftBy(script, step)
      if (!(wasFull && hasRoom)) compact(run, model, step, recordedSize)
      continue
    }
    recordedSize += calibration.scale * facts.tokens
    if (message.author !== "model") {
      run.context = [...run.context, step]
      continue
    }
    model = models.get(message.model) as Model
    playReply(run, model, step)
    // Inside OpenCode, live sessions share this thread.
    await nextTurn()
  }
  return run
}

/** Undefined for a session with no request that counts. */
export async function replay(recording: Recording): Promise<Replay | undefined> {
  const { title, root, isSubAgent, messages, countFrom } = recording
  const first = messages.find(({ author, time }) => author === "model" && time >= countFrom)
  if (!first) return undefined

  const script = await scriptOf(recording)
  const plain = await play(script, withNoPlugin)
  const isLeftAlone = isSubAgent && !prunesSubAgent(recording.settings, recording.agent ?? "")
  const pruned = isLeftAlone ? plain : await play(script, withPlugin(script))
  const models = [...plain.tallies].map(([model, tally]) => ({
    model: model.id,
    currency: currencyOf(model),
    plain: tally,
    pruned: pruned.tallies.get(model) ?? emptyTally(),
  }))
  const contexts = { plain: plain.contexts, pruned: pruned.contexts }
  return models.length > 0 ? { title, root, isSubAgent, time: first.time, models, contexts } : undefined
}
