// The messages of one request, as steps and calls that know their place, age and size.

import { sum } from "../common/numbers.ts"
import { valueText } from "./args.ts"
import type { CallFacts, Facts } from "./facts.ts"
import type { Message, ToolCall } from "./message.ts"
import type { Numbering } from "./numbering.ts"
import { numberOf, type Reference } from "./reference.ts"

export type Step = {
  message: Message
  facts: Facts
  number: number
  position: number
  /** How many replies the model has written since. At 0 it has not yet seen this step's results. */
  age: number
  calls: readonly Call[]
}

export type Call = { raw: ToolCall; facts: CallFacts; step: Step }

export type Transcript = {
  /** One for each message, in order. */
  steps: readonly Step[]
  calls: readonly Call[]
  /** The steps that the model wrote. */
  replies: readonly Step[]
  byNumber: ReadonlyMap<number, Step>
  /** Three letters that tell this session's markers from any text that merely looks like one. */
  tag: string
}

export function buildTranscript(
  messages: readonly Message[],
  numbering: Pick<Numbering, "keys" | "identify">,
): Transcript {
  const calls: Call[] = []
  const replies: Step[] = []
  const byNumber = new Map<number, Step>()
  let age = messages.reduce((count, message) => count + (message.author === "model" ? 1 : 0), 0)
  const steps = numbering.identify(messages).map(({ number, facts }, position) => {
    const message = messages[position] as Message
    if (message.author === "model") age--
    const step: Step = { message, facts, number, position, age, calls: [] }
    step.calls = message.calls.map((raw, index) => ({ raw, facts: facts.calls[index] as CallFacts, step }))
    for (const call of step.calls) calls.push(call)
    if (message.author === "model") replies.push(step)
    byNumber.set(number, step)
    return step
  })
  return { steps, calls, replies, byNumber, tag: tagOf(numbering.keys[0] ?? 0) }
}

// Consonants only, so that a tag never spells a word.
const TAG_LETTERS = "bcdfghjkmnpqrstvwxz"

export const tagOf = (firstKey: number): string =>
  [0, 1, 2]
    .map((place) => TAG_LETTERS[Math.floor(firstKey / TAG_LETTERS.length ** place) % TAG_LETTERS.length])
    .join("")

/** The reply that came `count` replies after a step, if the session has got that far. */
export const replyAfter = ({ replies }: Transcript, step: Step, count: number): Step | undefined =>
  step.age < count ? undefined : replies[replies.length - 1 - (step.age - count)]

/** Whether it is a message in which the user wrote something. */
export const isPrompt = ({ message }: Step): boolean => message.author === "user" && message.text !== ""

export const lastPrompt = ({ steps }: Transcript): Step | undefined => steps.findLast(isPrompt)

/** The call with just this reference. Undefined for a thought's. */
export const callOf = (transcript: Transcript, ref: string): Call | undefined =>
  transcript.byNumber.get(numberOf(ref))?.calls.find(({ facts }) => facts.ref === ref)

/** The calls that a reference names: one, or all of a step. */
export function callsAt(transcript: Transcript, { number, call }: Reference): readonly Call[] {
  const calls = transcript.byNumber.get(number)?.calls ?? []
  return call === undefined ? calls : calls.slice(call, call + 1)
}

/** Whether a step has reasoning, or a remark beside its calls. */
export const hasThought = ({ message }: Step): boolean =>
  message.reasoning !== undefined || (message.text !== "" && message.calls.length > 0)

export const changesFiles = ({ facts }: Call): boolean => facts.kind === "write" || facts.kind === "edit"

/** Whether it changed files, rather than only tried to. */
export const didChangeFiles = (call: Call): boolean => changesFiles(call) && call.raw.status === "done"

export const sharesFile = (a: Call, b: Call): boolean =>
  a.facts.files.some(({ id }) => b.facts.files.some((file) => file.id === id))

/** Whether it is a finished call of our compress tool, or of another pruner's. */
export const isCompression = ({ facts, raw }: Call): boolean => facts.kind === "summary" && raw.status === "done"

export const isFileCall = (call: Call): boolean => call.facts.kind === "read" || changesFiles(call)

/** The command that a call ran, or the text that it put into a file. Empty for any other call. */
export const mainArgOf = ({ raw, facts }: Call): string =>
  facts.mainArg === undefined ? "" : valueText(raw.args[facts.mainArg])

export const newestTodo = ({ calls }: Transcript): Call | undefined =>
  calls.findLast(({ facts, raw }) => facts.kind === "todo" && raw.status === "done")

/** The bulk of a call: what it wrote, or else what it returned. */
export const contentOf = (call: Call): string => (didChangeFiles(call) ? mainArgOf(call) : call.raw.result)

/**
 * The number of the newest message. That is not always the last one in the request: a compaction puts its new summary
 * before the older steps that it kept.
 */
export const newestNumber = ({ steps }: Transcript): number =>
  steps.reduce((newest, { number }) => Math.max(newest, number), 0)

/** Our estimate of all the messages, with nothing cut or tidied. */
export const storedTokens = ({ steps }: Transcript): number => sum(steps.map(({ facts }) => facts.tokens))

/** Whether the newest reply is known to be from another model than the one with this id. */
export const hasSwitchedTo = ({ replies }: Transcript, modelID: string): boolean =>
  (replies.at(-1)?.message.model ?? modelID) !== modelID
