// Applies the core's edits to messages in the core's own form, as a host's adapter does to the host's.
import { type Edits, editedResult } from "../../lib/pruning/edits.ts"
import type { Message } from "../../lib/transcript/message.ts"

/** The messages as a model would get them. */
export function applyEdits(messages: readonly Message[], edits: Edits): Message[] {
  return messages.flatMap((message, at) => {
    const edit = edits[at]
    if (edit === undefined) return [message]
    if (edit === "drop") return []
    const calls = message.calls.flatMap((call, index) => {
      const change = edit.calls[index]
      if (change === undefined) return [call]
      if (change === "drop") return []
      const media = change.result === undefined ? call.media : []
      return [{ ...call, media, args: change.args ?? call.args, result: editedResult(call.result, change) }]
    })
    return [{ ...message, calls, reasoning: edit.dropReasoning ? undefined : message.reasoning }]
  })
}
