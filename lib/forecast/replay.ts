// Replays a recorded session twice, with no plugin and with it. Both runs get the recorded replies on the recorded
// clock, and the same provider, host and model around them:
//
// - The provider bills each request by what it still has in its cache.
// - The host compacts when the window is full. A recorded compaction that a full window does not explain, such as one
//   that the user asked for, happens in both runs.
// - The model first fetches again whatever its reply needs and the request no longer shows.

import { setImmediate as nextTurn } from "node:timers/promises"
import { onlyCallsOurTools, unprunedSizes } from "../billing/baseline.ts"
import { NO_BILLING, recordReply } from "../billing/billing.ts"
import { type Calibration, promptSize } from "../billing/calibration.ts"
import { costOf, ratesAt } from "../billing/prices.ts"
import { calibrationOf, type SimulatedRequest, simulatedProvider } from "../billing/simulated-provider.ts"
import { sum } from "../common/numbers.ts"
import { settingsFor } from "../config/resolve.ts"
import type { Settings } from "../config/schema.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import { type Edits, stepSizes } from "../pruning/edits.ts"
import type { SessionRecords } from "../pruning/input.ts"
import { pruneRequest } from "../pruning/prune.ts"
import { UNPRUNED } from "../pruning/state.ts"
import { ownPrompt, type Runtime } from "../session/setup.ts"
import { type Action, type DescribeCall, type Message, promptTokens, type Usage } from "../transcript/message.ts"
import { createNumbering, type Numbering } from "../transcript/numbering.ts"
import { buildTranscript, type Step, type Transcript } from "../transcript/transcript.ts"
import { type Borrowings, callsToRepeat, findBorrowings } from "./refetch.ts"
import { type Comparison, type Currency, currencyOf, emptyTally, type Tally, type Use } from "./tally.ts"

/** A stored session, with all that its replay depends on. */
export type Recording = {
  title: string
  /** The project's root. */
  root: string
  isSubAgent: boolean
  agent: string | undefined
  messages: readonly Message[]
  /** Earlier requests are replayed and not counted. A fork inherits those from before it was made. */
  countFrom: number
  host: { traits: HostTraits; describe: DescribeCall }
  settings: Settings
  toolTokens: Runtime["toolTokens"]
  /** The model to bill in the place of a recorded one. */
  modelFor(id: string): Promise<Model>
}

export type Replay = Pick<Recording, "title" | "root" | "isSubAgent"> & {
  /** When its first counted request was made. */
  time: number
  models: (Comparison & { model: string; currency: Currency })[]
  /** The size of the request for each recorded reply. */
  contexts: { plain: number[]; pruned: number[] }
}

/** What both runs share. */
type Script = {
  recording: Recording
  transcript: Transcript
  calibration: Calibration
  steps: readonly Step[]
  borrowings: ReadonlyMap<Step, Borrowings>
  models: ReadonlyMap<string, Model>
}

type Request = SimulatedRequest & { edits: Edits }

type Run = { tallies: Map<Model, Tally>; contexts: number[] }

/** Output tokens of a step that only fetches something again. */
const FETCH_OUTPUT_TOKENS = 100

/** Our estimates of a recorded request are this far off at most, so one that is within it counts as just as large. */
const TOLERANCE = 0.85

const USE_OF: Partial<Record<Action["kind"], Use>> = {
  read: "reads",
  write: "edits",
  edit: "edits",
  shell: "shell",
  list: "search",
}

/** Adds a request's tokens to what they were spent on. The calls of one step all count as its largest. */
function countUses({ uses }: Tally, request: Request, { overhead, scale }: Calibration): void {
  uses.fixed += overhead
  uses.plugin += scale * request.ownTokens
  for (const { facts, position } of request.transcript.steps) {
    const edit = request.edits[position]
    if (edit === "drop") continue
    const reasoning = edit?.dropReasoning ? 0 : facts.reasoningTokens
    uses.reasoning += scale * reasoning
    uses.messages += scale * facts.textTokens
    if (facts.calls.length === 0) continue
    const { kind } = facts.calls.reduce((largest, call) => (call.tokens > largest.tokens ? call : largest))
    uses[USE_OF[kind] ?? "other"] += scale * ((request.stepTokens[position] ?? 0) - reasoning - facts.textTokens)
  }
}

/** The newest steps that fit into `tokens`. */
function tailOf({ steps }: Transcript, tokens: number): Message[] {
  let left = tokens
  const outside = steps.findLastIndex(({ message, facts }) => {
    left -= facts.tokens
    return left < 0 || message.author === "summary"
  })
  return steps.slice(outside + 1).map(({ message }) => message)
}

/** What a reply was billed for writing. One that was aborted has no record of it. */
const outputOf = ({ message, facts }: Step): Pick<Usage, "output" | "reasoning"> => ({
  output: message.usage?.output ?? facts.textTokens + sum(facts.calls.map((call) => call.argsTokens)),
  reasoning: message.usage?.reasoning ?? 0,
})

async function run(script: Script, numbering: Numbering, prunes: boolean): Promise<Run> {
  const { recording, calibration, steps } = script
  const { root, agent = "", countFrom } = recording
  const host = recording.host.traits
  const { ahead, leaves, summaryTokens } = host.compaction
  const settings = settingsFor(recording.settings, agent)
  const own = ownPrompt(settings, recording.toolTokens)
  const bill = simulatedProvider(script.transcript, calibration)
  const result: Run = { tallies: new Map(), contexts: [] }
  let records: SessionRecords = { state: UNPRUNED, billing: NO_BILLING }
  let context: Message[] = []
  let model: Model | undefined
  /** The size of the last request, and that of the context as the host measures it against the window. */
  let [sent, filled] = [0, 0]
  /** The size of the context in the recording, had nothing been pruned from it. */
  let recorded = calibration.overhead

  function tallyFor(model: Model, time: number): Tally {
    const tally = result.tallies.get(model) ?? emptyTally()
    if (time < countFrom) return emptyTally()
    result.tallies.set(model, tally)
    return tally
  }

  function prepare(model: Model, time: number): Request {
    const transcript = buildTranscript(context, numbering)
    if (!prunes) return { model, time, transcript, edits: [], stepTokens: stepSizes(transcript, []), ownTokens: 0 }
    const pruned = pruneRequest({ ...records, ...own, transcript, settings, root, model, host, agent, now: time })
    records = { state: pruned.state, billing: pruned.billing }
    return { ...pruned.request, model, time, transcript, ownTokens: own.ownTokens }
  }

  /** Bills a request, and adds its reply to the context. */
  function answer(request: Request, reply: Message, written: Pick<Usage, "output" | "reasoning">): Tally {
    const { model, time } = request
    const usage = { ...bill(request, reply.model === model.id ? reply.usage : undefined), ...written }
    const tally = tallyFor(model, time)
    sent = promptTokens(usage)
    tally.requests++
    tally.sent += sent
    tally.uncached += sent - usage.cacheRead
    tally.largest = Math.max(tally.largest, sent)
    tally.cost += costOf(model, usage)
    countUses(tally, request, calibration)
    context.push({ ...reply, model: model.id, usage })
    return tally
  }

  /** Bills the host's request for a summary, and leaves a context of about `left` tokens. */
  function compact(model: Model, summary: Message, left: number): void {
    const transcript = buildTranscript(context, numbering)
    const flattened = Math.min(model.usable || filled, calibration.scale * unprunedSizes(transcript, host).summarised)
    const prompt = ahead ? { input: Math.max(0, filled - sent), cacheRead: sent } : { input: flattened, cacheRead: 0 }
    const usage = { ...prompt, cacheWrite: 0, output: summary.usage?.output ?? summaryTokens, reasoning: 0 }
    const tally = tallyFor(model, summary.time)
    tally.compactions++
    tally.cost += costOf(model, usage)
    records = { ...records, billing: recordReply(records.billing, transcript, host) }
    const room = ahead ? 0 : (left - calibration.overhead - usage.output) / calibration.scale
    context = [{ ...summary, usage }, ...tailOf(transcript, room)]
    filled = 0
  }

  for (const step of steps) {
    const { message, facts } = step
    const { time, usage } = message
    if (message.author === "summary") {
      const next = script.transcript.replies.find((reply) => reply.position > step.position && reply.message.usage)
      const left = next?.message.usage ? promptTokens(next.message.usage) : promptSize(calibration, facts.tokens)
      const wasFull = model?.hostCompacts && recorded >= TOLERANCE * model.usable
      const hasRoom = wasFull && model && sent < TOLERANCE * Math.min(recorded, model.usable)
      if (model && !hasRoom) compact(model, message, left)
      else if (!model) context = [message]
      recorded = left
      continue
    }
    if (message.author !== "model") {
      recorded += calibration.scale * facts.tokens
      context.push(message)
      continue
    }

    model = script.models.get(message.model ?? "") as Model
    const isKnownToFit = message.model === model.id && usage && promptTokens(usage) >= TOLERANCE * filled
    if (model.hostCompacts && filled >= model.usable && !isKnownToFit) {
      const summary = {
        ...message,
        text: "word ".repeat(summaryTokens),
        reasoning: undefined,
        calls: [],
        usage: undefined,
      }
      const left = Math.min(leaves.tokens, leaves.share * model.usable)
      compact(model, { ...summary, author: "summary", time: time - 1 }, left)
    }

    let request = prepare(model, time)
    const repeated = callsToRepeat(script.borrowings.get(step) ?? new Map(), request.transcript, request.edits)
    if (repeated.length > 0) {
      const calls = repeated.map((call) => ({ ...call, id: `again ${call.id}` }))
      const fetch = { ...message, text: "", reasoning: undefined, calls }
      answer(request, fetch, { output: FETCH_OUTPUT_TOKENS, reasoning: 0 }).fetches++
      request = prepare(model, time)
    }
    const written = outputOf(step)
    const tally = answer(request, message, written)
    tally.replyCost += (written.output + written.reasoning) * ratesAt(model, sent).output
    if (time >= countFrom) result.contexts.push(sent)
    recorded += calibration.scale * facts.tokens
    filled = sent + (ahead ? calibration.scale * facts.tokens : written.output + written.reasoning)
    // Inside OpenCode, live sessions share this thread.
    await nextTurn()
  }
  return result
}

/** The host marks a result as cleared long after it was sent in full, and does not record when in terms of steps. */
const asFirstSent = (message: Message): Message =>
  message.calls.some((call) => call.cleared)
    ? { ...message, calls: message.calls.map((call) => ({ ...call, cleared: false })) }
    : message

/** Undefined for a session with no request that counts. */
export async function replay(recording: Recording): Promise<Replay | undefined> {
  const { title, root, isSubAgent, messages, countFrom, host } = recording
  const first = messages.find(({ author, time }) => author === "model" && time >= countFrom)
  if (!first) return undefined

  const numbering = createNumbering([], host.describe)
  const transcript = buildTranscript(messages.map(asFirstSent), numbering)
  // Steps that a pruner caused belong to neither run.
  const steps = transcript.steps.filter((step) => !onlyCallsOurTools(step))
  const models = new Map<string, Model>()
  for (const id of new Set(transcript.replies.map(({ message }) => message.model ?? ""))) {
    const model = await recording.modelFor(id)
    models.set(id, [...models.values()].find((known) => known.id === model.id) ?? model)
  }
  const calibration = calibrationOf(transcript, host.traits)
  const script = { recording, transcript, calibration, steps, borrowings: findBorrowings(steps), models }

  const plain = await run(script, numbering, false)
  // The plugin relies on messages being numbered in the order in which it sees them.
  const pruned = isSubAgent ? plain : await run(script, createNumbering([], host.describe), true)
  const compared = [...plain.tallies].map(([model, tally]) => ({
    model: model.id,
    currency: currencyOf(model),
    plain: tally,
    pruned: pruned.tallies.get(model) ?? emptyTally(),
  }))
  if (compared.length === 0) return undefined
  const contexts = { plain: plain.contexts, pruned: pruned.contexts }
  return { title, root, isSubAgent, time: first.time, models: compared, contexts }
}
