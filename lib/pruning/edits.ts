// What an adapter must change in the host's messages, and the size and the messages of the request that results.
// Adapters apply the same edits in their host's own form.

import type { Args, Message, ToolCall } from "../transcript/message.ts"
import { estimateTokens } from "../transcript/tokens.ts"
import type { Call, Step, Transcript } from "../transcript/transcript.ts"

export type CallChange = {
  /** Replaces the result and its media. */
  result?: string
  /** Replaces the `original` text of the result with one that is `saved` tokens smaller. Its media stay. */
  tidied?: { original: string; text: string; saved: number }
  /** Follows the result, after a blank line. */
  suffix?: string
  args?: Args
}

/** Dropping a call drops its result too. */
export type CallEdit = "drop" | CallChange

export type StepChange = { dropReasoning: boolean; calls: (CallEdit | undefined)[] }

/** Dropping a step drops its reasoning, text and calls. */
export type StepEdit = "drop" | StepChange

/** By the position of the message. */
export type Edits = readonly (StepEdit | undefined)[]

export const editedResult = (result: string, change: CallChange): string =>
  (change.result ?? change.tidied?.text ?? result) + (change.suffix === undefined ? "" : `\n\n${change.suffix}`)

export function callTokens({ facts }: Call, edit: CallEdit | undefined): number {
  if (edit === undefined) return facts.tokens
  if (edit === "drop") return 0
  return (
    facts.tokens +
    (edit.result === undefined ? -(edit.tidied?.saved ?? 0) : estimateTokens(edit.result) - facts.resultTokens) +
    (edit.suffix === undefined ? 0 : estimateTokens(edit.suffix)) -
    (edit.args ? facts.largeArgsTokens : 0)
  )
}

export type SizeCall = typeof callTokens

function stepTokens(step: Step, edit: StepEdit | undefined, sizeCall: SizeCall = callTokens): number {
  if (edit === "drop") return 0
  let tokens = step.facts.textTokens + (edit?.dropReasoning ? 0 : step.facts.reasoningTokens)
  for (let at = 0; at < step.calls.length; at++) tokens += sizeCall(step.calls[at] as Call, edit?.calls[at])
  return tokens
}

/** Estimated tokens of each message as edited. */
export const stepSizes = ({ steps }: Transcript, edits: Edits, sizeCall?: SizeCall): number[] =>
  steps.map((step) => stepTokens(step, edits[step.position], sizeCall))

/** Stands for the host's own placeholder. */
const CLEARED = "[cleared by OpenCode]"

/** Undefined for a call that is left out. */
export function sentCall(call: ToolCall, edit: CallEdit = {}): ToolCall | undefined {
  if (edit === "drop") return undefined
  if (call.cleared && edit.result === undefined) return { ...call, result: CLEARED, media: [] }
  const media = edit.result === undefined ? call.media : []
  return { ...call, args: edit.args ?? call.args, result: editedResult(call.result, edit), media }
}

/** Undefined for a step that is left out. */
export function sentMessage(message: Message, edit: StepEdit | undefined): Message | undefined {
  if (edit === "drop") return undefined
  const calls = message.calls.flatMap((call, at) => sentCall(call, edit?.calls[at]) ?? [])
  return { ...message, calls, reasoning: edit?.dropReasoning ? undefined : message.reasoning }
}

export const sentMessages = (messages: readonly Message[], edits: Edits): Message[] =>
  messages.flatMap((message, at) => sentMessage(message, edits[at]) ?? [])
