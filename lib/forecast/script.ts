// Prepares a recorded session for its replays: what the model wrote and when, and what each reply depends on.

import type { Calibration } from "../billing/calibration.ts"
import { onlyCallsOurTools } from "../billing/reply.ts"
import { calibrationOf } from "../billing/simulated-provider.ts"
import type { Settings } from "../config/schema.ts"
import type { HostTraits } from "../providers/host-traits.ts"
import type { Model } from "../providers/model.ts"
import type { Runtime } from "../session/setup.ts"
import { factsOf } from "../transcript/facts.ts"
import type { DescribeCall, Message } from "../transcript/message.ts"
import type { NumberedMessage } from "../transcript/numbering.ts"
import { buildTranscript, type Step, type Transcript } from "../transcript/transcript.ts"
import { type Borrowings, findBorrowings } from "./refetch.ts"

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

export type Script = Recording & {
  recorded: Transcript
  calibration: Calibration
  /** The recorded steps to play, and for each reply the model that is billed and what it borrowed. */
  steps: readonly Step[]
  models: ReadonlyMap<string | undefined, Model>
  borrowings: ReadonlyMap<Step, Borrowings>
}

/** A message of a replay. Its facts are worked out once, however many requests hold it. */
export type ReplayMessage = NumberedMessage & { message: Message }

/** Numbers must rise with time, so two are kept free before each recorded step, for what a replay may put there. */
export const NUMBERS_BEFORE = { summary: 2, fetch: 1 }
const NUMBERS_PER_STEP = 3

export const replayMessageOf = (message: Message, number: number, describe: DescribeCall): ReplayMessage => ({
  message,
  number,
  facts: factsOf(message, number, describe),
})

export const transcriptOf = (messages: readonly ReplayMessage[]): Transcript =>
  buildTranscript(
    messages.map(({ message }) => message),
    { keys: [], identify: () => [...messages] },
  )

/** The host's own pruning marks a result as cleared long after it was sent in full, and is off by default. */
const asFirstSent = (message: Message): Message => ({
  ...message,
  calls: message.calls.map((call) => (call.cleared ? { ...call, cleared: false } : call)),
})

export async function scriptOf(recording: Recording): Promise<Script> {
  const { messages, host, modelFor } = recording
  const recorded = transcriptOf(
    messages.map((message, at) => replayMessageOf(asFirstSent(message), NUMBERS_PER_STEP * (at + 1), host.describe)),
  )
  // Steps that a pruner caused belong to neither run.
  const steps = recorded.steps.filter((step) => !onlyCallsOurTools(step))
  const models = new Map<string | undefined, Model>()
  for (const id of new Set(recorded.replies.map(({ message }) => message.model))) {
    const model = await modelFor(id ?? "")
    models.set(id, [...models.values()].find((known) => known.id === model.id) ?? model)
  }
  const calibration = calibrationOf(recorded, host.traits)
  return { ...recording, recorded, calibration, steps, models, borrowings: findBorrowings(steps) }
}
