// Writes the core's edits into OpenCode 1's messages for one request. Parts are replaced, never changed.

import type { Part, ToolPart } from "@opencode-ai/sdk/v2"
import { type CallChange, type CallEdit, type Edits, editedResult, type StepChange } from "../../pruning/edits.ts"
import { type PartRole, partOutcomes, withoutItemID } from "../reasoning.ts"
import type { HostMessage } from "./client.ts"
import { errorShown } from "./messages.ts"

function changedCall(part: ToolPart, change: CallChange): ToolPart {
  const { state } = part
  if (state?.status !== "error" && state?.status !== "completed") return part
  const input = change.args ?? state.input
  if (state.status === "error") {
    return { ...part, state: { ...state, input, error: editedResult(errorShown(state), change), metadata: {} } }
  }
  const output = editedResult(state.output ?? "", change)
  if (change.result === undefined) return { ...part, state: { ...state, input, output } }
  // The host would put its own placeholder over a result that it has cleared.
  const time = { ...state.time, compacted: undefined }
  return { ...part, state: { ...state, input, output, time, attachments: undefined } }
}

function detached(part: Part): Part {
  if (part.type !== "text" && part.type !== "tool") return part
  const metadata = withoutItemID(part.metadata as Record<string, Record<string, unknown>> | undefined)
  return metadata ? { ...part, metadata } : part
}

function roleOf(part: Part, edit: CallEdit | undefined): PartRole {
  if (edit === "drop") return "dropped output"
  if (part?.type === "reasoning") return "reasoning"
  return part?.type === "tool" || part?.type === "text" ? "output" : "other"
}

function changedParts(parts: readonly Part[], { dropReasoning, calls }: StepChange): Part[] {
  let index = 0
  const edits = parts.map((part) => (part?.type === "tool" ? calls[index++] : undefined))
  const roles = parts.map((part, at) => roleOf(part, edits[at]))
  const outcomes = partOutcomes(roles, dropReasoning)
  return parts.flatMap((part, at) => {
    const edit = edits[at]
    if (edit === "drop" || outcomes[at] === "dropped") return []
    const changed = edit ? changedCall(part as ToolPart, edit) : part
    return [outcomes[at] === "detached" ? detached(changed) : changed]
  })
}

const isSendable = (part: Part): boolean => part?.type === "tool" || part?.type === "text" || part?.type === "reasoning"

/** A dropped step keeps its place, for other plugins' sake; the host sends nothing for it. */
export function applyEdits(messages: HostMessage[], edits: Edits): void {
  edits.forEach((edit, position) => {
    const message = messages[position]
    if (!edit || !message) return
    const parts =
      edit === "drop" ? message.parts.filter((part) => !isSendable(part)) : changedParts(message.parts, edit)
    messages[position] = { ...message, parts }
  })
}
