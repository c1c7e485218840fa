// A request's messages as the model gets them, with the edits applied. Adapters do the same in their host's own form.

import type { Message, ToolCall } from "../transcript/message.ts"
import { type CallEdit, type Edits, editedResult, type StepEdit } from "./edits.ts"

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
