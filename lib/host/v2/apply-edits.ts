// Writes the core's edits into the messages of one request in OpenCode 2, where each result is a message of its own.

import { type CallChange, type CallEdit, editedResult, type StepEdit } from "../../pruning/edits.ts"
import { valueText } from "../../transcript/args.ts"
import { type PartRole, partOutcomes, withoutItemID } from "../reasoning.ts"
import type { RequestMessage, RequestPart } from "./api.ts"

type Result = Extract<RequestPart, { type: "tool-result" }>["result"]

/** Tidying starts from the stored text. Where another plugin has changed the text of this request, its change stands. */
function tidiedResult(result: Result, { original, text }: NonNullable<CallChange["tidied"]>): Result {
  if (result.type === "text") return result.value === original ? { ...result, value: text } : result
  if (result.type !== "content") return result
  const texts = result.value.flatMap((item) => (item.type === "text" ? item.text : []))
  const media = result.value.filter(({ type }) => type !== "text")
  return texts.join("\n") === original ? { ...result, value: [{ type: "text", text }, ...media] } : result
}

function changedResult(sent: Result, { tidied, ...change }: CallChange): Result {
  const result = tidied ? tidiedResult(sent, tidied) : sent
  if (change.result === undefined && change.suffix === undefined) return result
  if (result.type === "error") {
    const { error, content } = result.value as { error: { message: string }; content: unknown[] }
    const message = editedResult(error.message, change)
    return {
      type: "error",
      value: { error: { ...error, message }, content: change.result === undefined ? content : [] },
    }
  }
  if (result.type === "content" && change.result === undefined) {
    return { type: "content", value: [...result.value, { type: "text", text: editedResult("", change) }] }
  }
  return { type: "text", value: editedResult(valueText(result.value), change) }
}

function detached(part: RequestPart): RequestPart {
  if (part.type !== "text" && part.type !== "tool-call") return part
  const providerMetadata = withoutItemID(part.providerMetadata)
  return providerMetadata ? { ...part, providerMetadata } : part
}

/** `changed` is undefined for a part that is dropped. */
function roleOf({ type }: RequestPart, changed: RequestPart | undefined): PartRole {
  if (type === "reasoning") return "reasoning"
  if (type !== "text" && type !== "tool-call") return "other"
  return changed ? "output" : "dropped output"
}

/** `edits` are by the id of the stored message. */
export function applyEdits(
  messages: readonly RequestMessage[],
  edits: ReadonlyMap<string, StepEdit>,
): RequestMessage[] {
  /** The calls of the last step whose results are still to come. Ids can repeat, so each is used once. */
  let awaited: { id: string; edit: CallEdit | undefined }[] = []

  function changedPart(part: RequestPart, step: StepEdit | undefined, index: () => number): RequestPart | undefined {
    if (part.type === "tool-result") {
      const at = awaited.findIndex(({ id }) => id === part.id)
      const edit = at < 0 ? undefined : awaited.splice(at, 1)[0]?.edit
      if (edit === "drop") return undefined
      // A result that the provider made itself goes back in the provider's own form.
      return edit && !part.providerExecuted ? { ...part, result: changedResult(part.result, edit) } : part
    }
    if (part.type === "tool-call") {
      const edit = step === "drop" ? step : step?.calls[index()]
      awaited.push({ id: part.id, edit })
      if (edit === "drop") return undefined
      return edit?.args ? { ...part, input: edit.args } : part
    }
    return step === "drop" ? undefined : part
  }

  return messages.flatMap((message) => {
    const step = edits.get(message.id ?? "")
    if (message.role === "assistant") awaited = []
    if (!step && (message.role !== "tool" || awaited.length === 0)) return message
    let calls = 0
    const changed = message.content.map((part) => changedPart(part, step, () => calls++))
    const roles = message.content.map((part, at) => roleOf(part, changed[at]))
    const outcomes = partOutcomes(roles, step !== "drop" && step?.dropReasoning === true)
    const content = changed.flatMap((part, at) =>
      !part || outcomes[at] === "dropped" ? [] : outcomes[at] === "detached" ? detached(part) : part,
    )
    return content.length === 0 ? [] : ({ ...message, content } as RequestMessage)
  })
}
