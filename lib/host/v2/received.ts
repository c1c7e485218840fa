// Reads the calls of a request as other plugins have left them. The core otherwise works from the stored messages,
// and would quote in a digest what an earlier plugin has masked.

import { valueText } from "../../transcript/args.ts"
import type { Args, Message, ToolCall } from "../../transcript/message.ts"
import type { ResultSizes } from "../pruner-watch.ts"
import type { HostRequest, RequestPart } from "./api.ts"

/** By the id of the step and the id of the call. */
export type ReceivedCalls = ReadonlyMap<string, Partial<Pick<ToolCall, "args" | "result">>>

const keyOf = (stepID: string, callID: string): string => `${stepID} ${callID}`

type ResultItem = { type: string; text?: string }

const textsOf = (items: readonly ResultItem[] = []): string[] => items.flatMap(({ text }) => text ?? [])

function textOf({ result }: Extract<RequestPart, { type: "tool-result" }>): string {
  if (result.type === "content") return textsOf(result.value).join("\n")
  const { error, content } = (result.type === "error" ? Object(result.value) : {}) as {
    error?: Error
    content?: ResultItem[]
  }
  return error ? [error.message, ...textsOf(content)].join("\n") : valueText(result.value)
}

/** Only the calls of `stored` steps: one that a plugin has made up may be gone from the next request. */
export function receivedCalls({ messages }: HostRequest, stored: ReadonlyMap<string, Message>): ReceivedCalls {
  const calls = new Map<string, { args?: Args; result?: string }>()
  let stepID: string | undefined
  for (const { id, role, content } of messages) {
    if (role === "assistant") stepID = id
    if (stepID === undefined || !stored.has(stepID)) continue
    for (const part of Array.isArray(content) ? (content as RequestPart[]) : []) {
      if (part.type !== "tool-call" && part.type !== "tool-result") continue
      const key = keyOf(stepID, part.id)
      const call = calls.get(key) ?? {}
      if (part.type === "tool-result") call.result = textOf(part)
      else if (typeof part.input === "object" && part.input !== null) call.args = part.input as Args
      calls.set(key, call)
    }
  }
  return calls
}

export const sizesOf = (calls: ReceivedCalls): ResultSizes =>
  new Map([...calls].map(([key, { result }]) => [key, result?.length ?? 0]))

/** Calls of one step that share an id cannot be told apart, and stay as stored. */
export function asReceived(stepID: string, message: Message, received: ReceivedCalls): Message {
  const { calls } = message
  if (calls.length === 0 || new Set(calls.map(({ id }) => id)).size < calls.length) return message
  return { ...message, calls: calls.map((call) => ({ ...call, ...received.get(keyOf(stepID, call.id)) })) }
}
